package lake

import (
	"context"
	"fmt"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
)

func entriesOf(key *plan.ComputedKey, table *catalog.Relation, scope catalog.Scope) side {
	return side{table, scope, upTo(len(key.New)), key.Entries}
}

// rememberedKey is what the commit needs to check a computed key again.
type rememberedKey struct {
	*plan.ComputedKey
	// statement has the values that Go functions in the key's expressions take from their context.
	statement context.Context
}

func (t *Txn) rememberKey(ctx context.Context, oid catalog.OID, key *plan.ComputedKey) {
	if t.computed == nil {
		t.computed = map[catalog.OID]rememberedKey{}
	}
	t.computed[oid] = rememberedKey{key, context.WithoutCancel(ctx)}
}

// repeatedEntry finds an entry of a computed key that a scope has twice, unless the transaction has made none.
func (e *execution) repeatedEntry(ctx context.Context, v view, table *catalog.Relation, scope catalog.Scope, c *catalog.Constraint) ([]types.Value, error) {
	key, written := e.computed[c.OID]
	if !written {
		return nil, nil
	}
	statement, cancel := context.WithCancel(key.statement)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	in := entriesOf(key.ComputedKey, table, scope)
	from, read := in.source()
	sql := fmt.Sprintf("SELECT 1 FROM %s WHERE %s GROUP BY %s HAVING count(*) > 1 LIMIT 1", from, keyed(c, in.columns).sql, columnList(in.columns))
	return firstOf(e.rows(statement, v, sql, read))
}

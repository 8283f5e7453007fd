package lake

import (
	"context"
	"fmt"
	"slices"

	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
)

// identity says that two rows repeat each other if both meet the condition, and they agree at the positions.
type identity struct {
	condition
	positions []int
}

// taken has the keys of the rows that were kept, each with the index of its identity.
type taken map[[2]types.Value]bool

// admit keeps a row unless one of its keys, which may be nil, is taken. A row that is not kept takes none.
func (t taken) admit(keys []types.Value) bool {
	for i, key := range keys {
		if t[[2]types.Value{i, key}] {
			return false
		}
	}
	for i, key := range keys {
		if key != nil {
			t[[2]types.Value{i, key}] = true
		}
	}
	return true
}

// distinct leaves out the rows in memory that repeat an earlier one that it has kept.
func distinct(rows [][]types.Value, identities ...identity) [][]types.Value {
	if len(rows) < 2 {
		return rows
	}
	seen, keys := taken{}, make([]types.Value, len(identities))
	return slices.DeleteFunc(slices.Clone(rows), func(row []types.Value) bool {
		for i, id := range identities {
			if keys[i] = nil; id.holds(row) {
				keys[i] = keyOf(pick(row, id.positions))
			}
		}
		return !seen.admit(keys)
	})
}

// dropRepeats makes a batch's rows distinct, unless repeats are an error.
func (e *execution) dropRepeats(ctx context.Context, b *batch, identities ...identity) (err error) {
	var dropped int64
	switch {
	case len(identities) == 0:
	case !b.rows.bulk():
		kept := distinct(b.rows.rows, identities...)
		dropped, b.rows = int64(len(b.rows.rows)-len(kept)), &rowset{columns: b.rows.columns, rows: kept}
	case len(identities) == 1:
		dropped, err = e.unspool(ctx, b, fmt.Sprintf("rowid IN (SELECT rowid FROM %s WHERE %s QUALIFY row_number() OVER (PARTITION BY %s ORDER BY rowid) > 1)",
			b.spool, identities[0].sql, columnList(identities[0].positions)))
	default:
		dropped, err = e.unspoolInOrder(ctx, b, identities)
	}
	if dropped > 0 {
		return b.RepeatError
	}
	return err
}

// unspoolInOrder is for several identities, under which a row's fate depends on that
// of those before it. The engine numbers the keys that several rows have, and Go goes through them.
func (e *execution) unspoolInOrder(ctx context.Context, b *batch, identities []identity) (int64, error) {
	items := []string{"rowid"}
	for _, id := range identities {
		items = append(items, fmt.Sprintf("CASE WHEN %s AND count(*) OVER (%s) > 1 THEN min(rowid) OVER (%[2]s) END",
			id.sql, "PARTITION BY "+id.sql+", "+columnList(id.positions)))
	}
	result, err := e.open(ctx, view{}, &plan.Query{SQL: plan.Text("SELECT " + aliased(items) + " FROM " + b.spool + " ORDER BY 1")})
	if err != nil {
		return 0, err
	}
	defer result.Close()
	from, release := e.lake.db.Engine.Feed([]types.Type{types.Of(types.Int8)}, func() types.RowReader {
		return repeatReader{&resultReader{result: result}, taken{}}
	})
	defer release()
	return e.unspool(ctx, b, "rowid IN (FROM "+from+")")
}

// repeatReader takes rows of an id and keys, and yields the ids of those that are not admitted.
type repeatReader struct {
	rows types.RowReader
	seen taken
}

func (r repeatReader) Next() ([]types.Value, error) {
	for {
		row, err := r.rows.Next()
		if err != nil {
			return nil, err
		}
		if !r.seen.admit(row[1:]) {
			return row[:1], nil
		}
	}
}

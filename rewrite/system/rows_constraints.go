package system

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/types"
)

func fillConstraints(t *table) {
	for _, r := range t.constrainable() {
		for _, c := range t.constraints(r) {
			constraint := row{
				"oid": c.OID, "conname": c.Name, "connamespace": r.Schema, "contype": string(c.Kind), "conrelid": r.OID,
				"convalidated": !c.NotValid, "conislocal": true, "connoinherit": c.Kind != catalog.Check,
				"condeferrable": c.Deferrable, "condeferred": c.Deferred, "confupdtype": " ", "confdeltype": " ", "confmatchtype": " ",
			}
			if r.IsDomain() {
				constraint["conrelid"], constraint["contypid"] = 0, r.OID
			} else if len(c.Columns) > 0 {
				constraint["conkey"] = arrayOf(r.Numbers(c.Columns))
			}
			switch to := c.References; {
			case c.IsKey():
				constraint["conindid"] = c.OID
			case to == nil:
				constraint["conbin"] = lazy(func() types.Value { return t.checkText(r, c, false) })
			default:
				maps.Copy(constraint, row{
					"conindid": to.Key, "confrelid": to.Table, "confkey": arrayOf(t.relation(to.Table).Numbers(to.Columns)),
					"confupdtype": string(to.OnUpdate), "confdeltype": string(to.OnDelete), "confmatchtype": cmp.Or(when(to.MatchFull, "f"), "s"),
				})
			}
			t.add(constraint)
		}
	}
}

func (v *viewer) ofKind(kind catalog.Kind) []*catalog.Relation {
	return slices.DeleteFunc(v.relations(), func(r *catalog.Relation) bool { return r.Kind != kind })
}

// The bits of pg_index.indoption.
const (
	descendingOption = 1 << iota
	nullsFirstOption
)

func fillIndex(t *table) {
	for _, r := range t.ofKind(catalog.KindIndex) {
		index, key := r.Index, t.relation(r.Index.Table).Constraint(r.OID)
		var columns, options, collations, classes []types.Value
		var expressions []string
		for i, element := range allElements(index) {
			if columns = append(columns, int64(element.Column)); element.Column == 0 {
				expressions = append(expressions, t.expressionText(element.Expression, false))
			}
			if i < len(index.Elements) {
				options = append(options, bit(element.Descending, descendingOption)|bit(element.NullsFirst, nullsFirstOption))
				of := t.columns(r)[i].Type.OID
				collations, classes = append(collations, int64(of.Info().Collation)), append(classes, int64(operatorClass(index.Method, element.Class, of)))
			}
		}
		t.add(row{
			"indexrelid": r.OID, "indrelid": index.Table, "indnatts": len(columns), "indnkeyatts": len(options),
			"indisunique": key != nil, "indnullsnotdistinct": key != nil && key.NullsNotDistinct, "indisprimary": key != nil && key.Kind == catalog.PrimaryKey,
			"indimmediate": key == nil || !key.Deferrable, "indisvalid": true, "indisready": true, "indislive": true,
			"indkey": columns, "indoption": options, "indcollation": collations, "indclass": classes,
			"indexprs": nullIfEmpty(strings.Join(expressions, ", ")), "indpred": nullIfEmpty(t.expressionText(index.Predicate, false)),
		})
	}
}

func bit(set bool, value int64) int64 {
	if set {
		return value
	}
	return 0
}

func nullIfEmpty(text string) types.Value {
	if text == "" {
		return nil
	}
	return text
}

func fillIndexes(t *table) {
	for _, r := range t.ofKind(catalog.KindIndex) {
		t.add(row{"schemaname": t.schema(r.Schema).Name, "tablename": t.relation(r.Index.Table).Name, "indexname": r.Name, "indexdef": t.indexText(r, false)})
	}
}

func classOID(name string) catalog.OID { return definitions().byName[name].OID }

func fillDescriptions(t *table) {
	comments := t.comments()
	for _, what := range slices.SortedFunc(maps.Keys(comments), func(a, b described) int {
		return cmp.Or(cmp.Compare(a.object, b.object), cmp.Compare(a.class, b.class), cmp.Compare(a.column, b.column))
	}) {
		t.add(row{"objoid": what.object, "classoid": classOID(what.class), "objsubid": what.column, "description": comments[what]})
	}
}

package catalog

import (
	"slices"

	"github.com/lakegate/lakegate/internal/types"
)

// ConstraintKind says what a constraint is. The values are pg_constraint's.
type ConstraintKind string

// The kinds of constraint.
const (
	PrimaryKey ConstraintKind = "p"
	Unique     ConstraintKind = "u"
	Check      ConstraintKind = "c"
	ForeignKey ConstraintKind = "f"
)

// Constraint is a rule on a table's rows. On a scoped table, keys hold within each tenant.
// A key shares its OID and its name with a relation of KindIndex.
type Constraint struct {
	OID  OID            `json:"oid"`
	Name string         `json:"name"`
	Kind ConstraintKind `json:"kind"`
	// Columns are positions in the table's Columns, as declared.
	Columns []int `json:"columns,omitempty"`
	// NullsNotDistinct makes a key treat NULL as a value.
	NullsNotDistinct bool `json:"nulls_not_distinct,omitempty"`
	// Expression is a check's condition, in Postgres's SQL.
	Expression string     `json:"expression,omitempty"`
	References *Reference `json:"references,omitempty"`
	// IndexOnly marks a key made by CREATE UNIQUE INDEX, which Postgres does not list as a constraint.
	IndexOnly bool `json:"index_only,omitempty"`
	// Computed marks a key whose index has an expression or a predicate. Columns are then all those that the index reads.
	Computed bool `json:"computed,omitempty"`
	// Deferrable lets a transaction put off the check until it commits, which Deferred makes the default.
	Deferrable bool `json:"deferrable,omitempty"`
	Deferred   bool `json:"deferred,omitempty"`
	// NotValid marks a check or a foreign key that holds for new rows, and perhaps not for older ones.
	NotValid bool   `json:"not_valid,omitempty"`
	Comment  string `json:"comment,omitempty"`
}

// IsKey reports whether no two rows may agree on some values.
func (c *Constraint) IsKey() bool { return c.Kind == PrimaryKey || c.Kind == Unique }

// IsPlainKey reports whether no two rows may agree on the columns.
func (c *Constraint) IsPlainKey() bool { return c.IsKey() && !c.Computed }

// Reference is the key that a foreign key points to.
type Reference struct {
	Table OID `json:"table"`
	// Key is the constraint of that table that has these columns, in some order. Either may leave out the tenant column.
	Key OID `json:"key"`
	// Columns are positions in that table, paired with the constraint's.
	Columns   []int    `json:"columns"`
	MatchFull bool     `json:"match_full,omitempty"`
	OnDelete  Reaction `json:"on_delete"`
	OnUpdate  Reaction `json:"on_update"`
}

// Fits reports whether the table has the key, with the columns at these positions.
func (r *Reference) Fits(table *Relation) bool {
	key := table.Constraint(r.Key)
	return key != nil && table.SameKey(key.Columns, r.Columns)
}

// SameKey reports whether two lists of positions make the same key.
func (r *Relation) SameKey(a, b []int) bool {
	return slices.Equal(slices.Sorted(slices.Values(r.WithoutTenant(a))), slices.Sorted(slices.Values(r.WithoutTenant(b))))
}

// WithoutTenant leaves out the tenant column, which is part of each key whether it is named or not.
func (r *Relation) WithoutTenant(positions []int) []int {
	tenant := r.TenantIndex()
	return slices.DeleteFunc(slices.Clone(positions), func(position int) bool { return position == tenant })
}

// Reaction is what becomes of the rows that refer to a key when it goes or changes.
type Reaction string

// The reactions, as pg_constraint spells them.
const (
	NoAction   Reaction = "a"
	Restrict   Reaction = "r"
	Cascade    Reaction = "c"
	SetNull    Reaction = "n"
	SetDefault Reaction = "d"
)

// Index describes an index for the system catalogs. The lake builds none; a unique one is enforced as its key.
type Index struct {
	Table    OID            `json:"table"`
	Method   string         `json:"method"`
	Elements []IndexElement `json:"elements"`
	// Include has the numbers of the columns of an INCLUDE clause.
	Include []int16 `json:"include,omitempty"`
	// Predicate is the condition of a partial index, in Postgres's SQL.
	Predicate string `json:"predicate,omitempty"`
	// Uses has the numbers of all the columns without which the index cannot exist.
	Uses []int16 `json:"uses"`
}

// IndexElement is a column, by its number, or else an expression in Postgres's SQL.
type IndexElement struct {
	Column     int16  `json:"column,omitempty"`
	Expression string `json:"expression,omitempty"`
	// Name and Type are those of the index's own column for an expression.
	Name       string     `json:"name,omitempty"`
	Type       types.Type `json:"type,omitzero"`
	Class      string     `json:"class,omitempty"`
	Descending bool       `json:"descending,omitempty"`
	NullsFirst bool       `json:"nulls_first,omitempty"`
}

// Constraint finds a constraint of the table, or returns nil.
func (r *Relation) Constraint(oid OID) *Constraint {
	for i := range r.Constraints {
		if r.Constraints[i].OID == oid {
			return &r.Constraints[i]
		}
	}
	return nil
}

// Referrer is a foreign key with its table.
type Referrer struct {
	Table *Relation
	Key   *Constraint
}

// Referrers lists the foreign keys that point to a table.
func (c *Catalog) Referrers(table OID) []Referrer {
	index := c.referrers.Load()
	if index == nil {
		index = &map[OID][]Referrer{}
		for _, relation := range c.Relations() {
			for i, constraint := range relation.Constraints {
				if to := constraint.References; to != nil {
					(*index)[to.Table] = append((*index)[to.Table], Referrer{relation, &relation.Constraints[i]})
				}
			}
		}
		c.referrers.Store(index)
	}
	return (*index)[table]
}

// KeyColumns lists the positions of the tenant column and of those in keys and foreign keys.
func (r *Relation) KeyColumns() (positions []int) {
	for position := range r.Columns {
		inKey := func(c Constraint) bool { return c.Kind != Check && slices.Contains(c.Columns, position) }
		if position == r.TenantIndex() || slices.ContainsFunc(r.Constraints, inKey) {
			positions = append(positions, position)
		}
	}
	return positions
}

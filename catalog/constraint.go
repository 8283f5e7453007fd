package catalog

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
}

// IsKey reports whether no two rows may agree on the columns.
func (c *Constraint) IsKey() bool { return c.Kind == PrimaryKey || c.Kind == Unique }

// Reference is the key that a foreign key points to.
type Reference struct {
	Table OID `json:"table"`
	// Columns are positions in that table, paired with the constraint's.
	Columns   []int    `json:"columns"`
	MatchFull bool     `json:"match_full,omitempty"`
	OnDelete  Reaction `json:"on_delete"`
	OnUpdate  Reaction `json:"on_update"`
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

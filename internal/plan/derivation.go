package plan

import (
	"slices"
	"strings"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/types"
)

// Born is the position, in a PastRead, of the snapshot that wrote each row as it is, or of a later one that moved it.
const Born = -2

// CallRead reads what a lineage function gives for the one row of Arguments.
type CallRead struct {
	Function  string
	Arguments *Query
}

func (*CallRead) read() {}

// Form says how a Derivation's SQL leads to rows of its target.
type Form string

// The forms.
const (
	AsStatement Form = "statement" // an INSERT, UPDATE or MERGE, perhaps within a WITH
	AsQuery     Form = "query"     // that of a CREATE TABLE AS
	AsView      Form = "view"      // the target is a materialized view, and has the SQL
)

// Derivation is a step of lineage: a write that made rows from other rows, with all that it takes to bind it again.
// The rewriter describes the statement, and the lake adds where its inputs are. It is stored as JSON.
type Derivation struct {
	Form Form   `json:"form,omitempty"`
	SQL  string `json:"sql,omitempty"`
	// Write is the position of the write among the statement's steps.
	Write   int               `json:"write,omitempty"`
	Params  []Param           `json:"params,omitempty"`
	Session Session           `json:"session"`
	Target  *catalog.Relation `json:"target"`
	// Schemas and Relations are those that the statement names or uses.
	Schemas   []*catalog.Schema   `json:"schemas,omitempty"`
	Relations []*catalog.Relation `json:"relations,omitempty"`
	Inputs    []Input             `json:"inputs,omitempty"`
	Externals []External          `json:"externals,omitempty"`
	// Owner is the tenant with whom the step is erased: its writer's, or else one whose schema it uses.
	Owner string `json:"owner,omitempty"`
	// Shape is equal for steps that have the same edges.
	Shape string `json:"shape"`

	// Unsupported, if set, is why the step's cells cannot be traced.
	Unsupported string `json:"unsupported,omitempty"`
	// ByRowID says that the inputs' rowids settled ties, or are in witnesses.
	ByRowID bool `json:"by_rowid,omitempty"`
	// Witnesses, unless it is 0, is the number of values saved for each row, as the query cannot be run again.
	Witnesses int `json:"witnesses,omitempty"`

	ID string `json:"id"`
	// Sequence orders the steps of a session.
	Sequence int64 `json:"sequence"`
	// Name is the target's at the commit, with its schema's.
	Name string `json:"name"`
	// Snapshot is the one that was read, and Committed the one that has the transaction, or 0.
	Snapshot  int64 `json:"snapshot"`
	Committed int64 `json:"committed,omitempty"`
	// Accompanied says that rows were also written to the target by statements that are no steps.
	Accompanied bool `json:"accompanied,omitempty"`
	// Thinned says that some of the step's rows may have been deleted before any snapshot had them.
	Thinned bool `json:"thinned,omitempty"`
}

// Param is a parameter. Text is nil for NULL.
type Param struct {
	Type types.OID `json:"type"`
	Text *string   `json:"text"`
}

// Session is what a statement knew of its session.
type Session struct {
	Role           string        `json:"role"`
	Login          string        `json:"login"`
	Tenant         string        `json:"tenant,omitempty"`
	Database       string        `json:"database"`
	SearchPath     []string      `json:"search_path"`
	Zone           string        `json:"zone"`
	FloatDigits    int           `json:"float_digits"`
	Formats        types.Formats `json:"formats"`
	Now            types.Instant `json:"now"`
	StatementStart types.Instant `json:"statement_start"`
}

// External is a file or another database's table that a step read.
type External struct {
	Namespace string           `json:"namespace"`
	Name      string           `json:"name"`
	Columns   []catalog.Column `json:"columns"`
}

// Input is a table that a step read. Its rows are the snapshot's, if Stored, with any Saved ones laid over them.
type Input struct {
	Table catalog.OID   `json:"table"`
	Scope catalog.Scope `json:"scope"`
	Name  string        `json:"name"`

	Stored bool `json:"stored,omitempty"`
	// Saved says that the step read rows that no snapshot had yet, of which there is a copy. Earlier lists the steps that wrote to
	// the table in the transaction or, for a temporary one, in the session, and Accompanied is as for a Derivation.
	Saved       bool     `json:"saved,omitempty"`
	Earlier     []string `json:"earlier,omitempty"`
	Accompanied bool     `json:"accompanied,omitempty"`
	// Final says that those rows were committed as the step read them. If they are not Saved, they are the whole table.
	Final bool `json:"final,omitempty"`
}

// WitnessPart numbers a step's witnesses among its saved rows, where each input has its own position.
const WitnessPart = -1

// Relation finds one of the step's relations, as it was then.
func (d *Derivation) Relation(oid catalog.OID) *catalog.Relation {
	if i := slices.IndexFunc(d.Relations, func(r *catalog.Relation) bool { return r.OID == oid }); i >= 0 {
		return d.Relations[i]
	}
	return nil
}

// Input gives the position of a table among the step's inputs, or -1.
func (d *Derivation) Input(table catalog.OID) int {
	return slices.IndexFunc(d.Inputs, func(input Input) bool { return input.Table == table })
}

// External names what is read as OpenLineage does.
func (r *FileRead) External(columns []catalog.Column) External {
	external := External{Namespace: "file", Name: r.Path, Columns: columns}
	if r.Source != "" {
		external.Namespace = "postgres://" + r.Source
	} else if scheme, rest, inBucket := strings.Cut(r.Path, "://"); inBucket {
		bucket, key, _ := strings.Cut(rest, "/")
		external.Namespace, external.Name = scheme+"://"+bucket, key
	}
	return external
}

// String is for people.
func (e External) String() string {
	if e.Namespace == "file" {
		return e.Name
	}
	return e.Namespace + "/" + e.Name
}

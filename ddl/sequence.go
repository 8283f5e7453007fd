package ddl

import (
	"crypto/rand"
	"math"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

var largest = map[types.OID]int64{types.Int2: math.MaxInt16, types.Int4: math.MaxInt32, types.Int8: math.MaxInt64}

func (e *editor) createSequence(s *pg.CreateSeqStmt) error {
	schema, err := e.creationSchema(s.Sequence)
	if err != nil {
		return err
	}
	_, err = e.addSequence(schema, s.Sequence.Relname, types.Int8, s.Options, s.IfNotExists)
	return err
}

// addSequence returns nil if ifNotExists skips it.
func (e *editor) addSequence(schema *catalog.Schema, name string, of types.OID, options []*pg.Node, ifNotExists bool) (*catalog.Relation, error) {
	relation, err := e.newRelation(schema, name, catalog.KindSequence, ifNotExists)
	if relation == nil {
		return nil, err
	}
	relation.Sequence = &catalog.Sequence{Type: of, Increment: 1, Cache: 1}
	relation.Columns = []catalog.Column{
		{Number: 1, Name: "last_value", Type: types.Of(types.Int8), NotNull: true},
		{Number: 2, Name: "log_cnt", Type: types.Of(types.Int8), NotNull: true},
		{Number: 3, Name: "is_called", Type: types.Of(types.Bool), NotNull: true},
	}
	e.add(relation)
	return relation, e.configureSequence(relation, options)
}

// ownSequence makes the sequence of a serial or an identity column.
func (e *editor) ownSequence(table *catalog.Relation, column *catalog.Column, options []*pg.Node) error {
	if largest[column.Type.OID] == 0 {
		return errIdentityType
	}
	name := chooseName(table.Name, []string{column.Name}, "seq", e.relationTaken(table.Schema))
	var rest []*pg.Node
	for _, node := range options {
		switch option := node.GetDefElem(); option.Defname {
		case "sequence_name":
			name = lastName(option.Arg.GetList().Items)
		case "as":
			return errRedundantOption.At(option.Location)
		default:
			rest = append(rest, node)
		}
	}
	relation, err := e.addSequence(e.Catalog.Schema(table.Schema), name, column.Type.OID, rest, false)
	if err != nil {
		return err
	}
	relation.Grants = e.initialGrants(table.Owner, catalog.KindSequence, e.Catalog.Schema(table.Schema))
	relation.Owner, relation.Sequence.Table, relation.Sequence.Column = table.Owner, table.OID, column.Number
	column.Sequence = relation.OID
	e.setNotNull(table, column)
	return nil
}

var (
	errIdentityType    = badValue("identity column type must be smallint, integer, or bigint")
	errRedundantOption = pgerr.New(pgerr.SyntaxError, "conflicting or redundant options")
)

func (e *editor) alterSequence(s *pg.AlterSeqStmt) error {
	relation, err := e.relationToAlter(s.Sequence, pg.ObjectType_OBJECT_SEQUENCE, s.MissingOk)
	if relation == nil {
		return err
	}
	return e.configureSequence(e.edit(relation.OID), s.Options)
}

// sequenceOptions holds the options of one statement, by the parser's names for them.
type sequenceOptions map[string]*pg.DefElem

// read sets value to an option's number, or to fallback if the option is given without one.
func (o sequenceOptions) read(name string, value *int64, fallback int64) error {
	switch option := o[name]; {
	case option == nil:
	case option.Arg == nil:
		*value = fallback
	default:
		number, err := types.Parse(types.Of(types.Int8), optionText(option.Arg), nil)
		if err != nil {
			return err
		}
		*value = number.(int64)
	}
	return nil
}

func (e *editor) configureSequence(relation *catalog.Relation, list []*pg.Node) error {
	options := sequenceOptions{}
	for _, node := range list {
		switch option := node.GetDefElem(); {
		case options[option.Defname] != nil:
			return errRedundantOption.At(option.Location)
		case option.Defname == "sequence_name":
			return pgerr.New(pgerr.SyntaxError, "invalid sequence option SEQUENCE NAME").At(option.Location)
		default:
			options[option.Defname] = option
		}
	}
	sequence := relation.Sequence
	if option := options["as"]; option != nil {
		declared, err := e.Rewriter.Type(option.Arg.GetTypeName())
		switch {
		case err != nil:
			return err
		case largest[declared.OID] == 0:
			return badValue("sequence type must be smallint, integer, or bigint")
		}
		retypeSequence(sequence, declared.OID)
	}
	if err := options.apply(sequence); err != nil {
		return err
	}
	if option := options["owned_by"]; option != nil {
		return e.setSequenceOwner(relation, stringsOf(option.Arg.GetList().Items))
	}
	return nil
}

// retypeSequence moves the bounds that were those of the old type.
func retypeSequence(s *catalog.Sequence, to types.OID) {
	if s.Max == largest[s.Type] {
		s.Max = largest[to]
	}
	if s.Min == -largest[s.Type]-1 {
		s.Min = -largest[to] - 1
	}
	s.Type = to
}

func (o sequenceOptions) apply(s *catalog.Sequence) error {
	isNew := s.Counter == ""
	for _, name := range []string{"minvalue", "maxvalue", "start", "restart"} {
		if isNew && o[name] == nil {
			o[name] = &pg.DefElem{}
		}
	}
	if option := o["cycle"]; option != nil {
		s.Cycle = option.Arg.GetBoolean().GetBoolval()
	}
	if err := o.read("increment", &s.Increment, 1); err != nil {
		return err
	}
	low, high, origin := int64(1), largest[s.Type], &s.Min
	if s.Increment < 0 {
		low, high, origin = -high-1, -1, &s.Max
	}
	// Each fallback may depend on the options before it.
	for _, step := range []struct {
		name            string
		value, fallback *int64
	}{{"maxvalue", &s.Max, &high}, {"minvalue", &s.Min, &low}, {"start", &s.Start, origin}, {"restart", &s.First, &s.Start}, {"cache", &s.Cache, &s.Cache}} {
		if err := o.read(step.name, step.value, *step.fallback); err != nil {
			return err
		}
	}
	restarts := o["restart"] != nil
	if restarts {
		s.Counter = rand.Text()
	}
	return checkSequence(s, restarts)
}

func checkSequence(s *catalog.Sequence, restarts bool) error {
	switch limit := largest[s.Type]; {
	case s.Increment == 0:
		return badValue("INCREMENT must not be zero")
	case s.Max > limit || s.Max < -limit-1:
		return badValue("MAXVALUE (%d) is out of range for sequence data type %s", s.Max, s.Type)
	case s.Min > limit || s.Min < -limit-1:
		return badValue("MINVALUE (%d) is out of range for sequence data type %s", s.Min, s.Type)
	case s.Min >= s.Max:
		return badValue("MINVALUE (%d) must be less than MAXVALUE (%d)", s.Min, s.Max)
	case s.Start < s.Min:
		return badValue("START value (%d) cannot be less than MINVALUE (%d)", s.Start, s.Min)
	case s.Start > s.Max:
		return badValue("START value (%d) cannot be greater than MAXVALUE (%d)", s.Start, s.Max)
	case restarts && s.First < s.Min:
		return badValue("RESTART value (%d) cannot be less than MINVALUE (%d)", s.First, s.Min)
	case restarts && s.First > s.Max:
		return badValue("RESTART value (%d) cannot be greater than MAXVALUE (%d)", s.First, s.Max)
	case s.Cache < 1:
		return badValue("CACHE (%d) must be greater than zero", s.Cache)
	}
	return nil
}

func (e *editor) setSequenceOwner(relation *catalog.Relation, names []string) error {
	sequence, last := relation.Sequence, len(names)-1
	switch {
	case e.identityOf(relation) != nil:
		return pgerr.New(pgerr.FeatureNotSupported, "cannot change ownership of identity sequence")
	case strings.Join(names, ".") == "none":
		sequence.Table, sequence.Column = 0, 0
		return nil
	case last == 0:
		return pgerr.New(pgerr.SyntaxError, "invalid OWNED BY option").WithHint("Specify OWNED BY table.column or OWNED BY NONE.")
	}
	table, err := e.relationAt(names[:last])
	switch {
	case err != nil:
		return err
	case table.Kind != catalog.KindTable || table.Materialized():
		return pgerr.New(pgerr.WrongObjectType, `sequence cannot be owned by relation "%s"`, table.Name).WithDetail("%s", notFor(table))
	case table.Owner != relation.Owner:
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "sequence must have same owner as table it is linked to")
	case table.Schema != relation.Schema:
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "sequence must be in same schema as table it is linked to")
	}
	column, err := findColumn(table, names[last])
	if err == nil {
		sequence.Table, sequence.Column = table.OID, column.Number
	}
	return err
}

// identityOf returns the identity column that a sequence is part of, or nil.
func (e *editor) identityOf(relation *catalog.Relation) *catalog.Column {
	if table := e.Catalog.Relation(relation.Parent()); table != nil {
		for i, column := range table.Columns {
			if column.Sequence == relation.OID && column.Identity != "" {
				return &table.Columns[i]
			}
		}
	}
	return nil
}

// RestartIdentity restarts the sequences that the tables own, for TRUNCATE.
func RestartIdentity(env *Env, tables []*catalog.Relation) (*catalog.Catalog, error) {
	e := newEditor(env)
	for _, table := range tables {
		for _, relation := range e.belongings(table) {
			if relation.Kind != catalog.KindSequence {
				continue
			}
			if err := e.requireOwner(relation); err != nil {
				return nil, err
			}
			sequence := e.edit(relation.OID).Sequence
			sequence.Counter, sequence.First = rand.Text(), sequence.Start
		}
	}
	return e.Catalog, nil
}

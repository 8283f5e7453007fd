package ddl

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

func (e *editor) createEnum(s *pg.CreateEnumStmt) error {

	enum := &catalog.Relation{Kind: catalog.KindType}
	for _, label := range stringsOf(s.Vals) {
		if slices.Contains(enum.Labels, label) {
			return pgerr.New(pgerr.UniqueViolation, `enum label "%s" is given twice`, label)
		}
		if err := checkLabel(label); err != nil {
			return err
		}
		enum.Labels = append(enum.Labels, label)
	}
	return e.newType(enum, s.TypeName)
}

func checkLabel(label string) error {
	if len(label) > types.MaxNameLength {
		return pgerr.New(pgerr.InvalidName, `invalid enum label "%s"`, label).WithDetail("Labels must be %d bytes or less.", types.MaxNameLength)
	}
	return catalog.CheckText(label)
}

func (e *editor) alterEnum(s *pg.AlterEnumStmt) error {
	enum, err := e.ownedType(s.TypeName, false)
	if err == nil && e.Catalog.Enum(enum.OID) == nil {
		err = pgerr.New(pgerr.WrongObjectType, "%s is not an enum", e.typeSQL(enum.TypeOID()))
	}
	if err == nil {
		err = checkLabel(s.NewVal)
	}
	if err != nil {
		return err
	}
	// The parse tree cannot tell an empty label from none.
	position, beside := len(enum.Labels), s.OldVal+s.NewValNeighbor
	if beside != "" {
		position = slices.Index(enum.Labels, beside)
	} else if !s.NewValIsAfter || slices.Contains(enum.Labels[:max(position-1, 0)], "") {
		return pgerr.Unsupported("naming no label or the empty one, in an enum that has an empty label,")
	}
	switch {
	case slices.Contains(enum.Labels, s.NewVal) && (position >= 0 || s.OldVal == ""):
		return e.skip(s.SkipIfNewValExists, pgerr.New(pgerr.DuplicateObject, `enum label "%s" already exists`, s.NewVal))
	case position < 0:
		return pgerr.New(pgerr.InvalidParameterValue, `"%s" is not an existing enum label`, beside)
	case s.OldVal != "":
		return e.renameLabel(enum, position, s.NewVal)
	case s.NewValIsAfter && beside != "":
		position++
	}
	enum.Labels = slices.Insert(enum.Labels, position, s.NewVal)
	e.put(enum)
	return nil
}

// renameLabel writes anew each table with a column of the enum, since the lake holds labels.
func (e *editor) renameLabel(enum *catalog.Relation, position int, to string) error {
	from, both := enum.Labels[position], enum.Clone()
	both.Labels = append(both.Labels, to)
	e.whileRefilling = append(e.whileRefilling, both)
	enum.Labels[position] = to
	e.put(enum)
	for _, relation := range e.Catalog.Relations() {
		if !e.reaches(relation, enum.OID) {
			continue
		}
		if e.Acting() != "" && (!e.Sees(relation) || e.RequireChange(relation) != nil) {
			return denied("permission denied for type %s", enum.Name).WithHint("Ask a superuser to change it.")
		}
		relation = e.edit(relation.OID)
		if err := e.relabelSQL(relation, enum, from, to); err != nil {
			return err
		}
		for _, column := range relation.Columns {
			switch {
			case relation.Kind != catalog.KindTable || !e.Catalog.Uses(column, enum.OID):
			case column.Type.Row != 0:
				return pgerr.Unsupported("renaming a label that %s may hold within a composite value", e.describe(relation))
			default:
				e.refill(relation).using[column.Number] = relabelled(column, from, to)
			}
		}
	}
	return nil
}

// reaches reports whether a relation's rows or stored SQL can hold a label of the enum.
func (e *editor) reaches(relation *catalog.Relation, enum catalog.OID) bool {
	sources := []catalog.OID{relation.OID}
	if relation.View != nil || relation.Index != nil {
		sources = append(sources, catalog.Needs(relation)...)
	}
	return slices.ContainsFunc(sources, func(oid catalog.OID) bool {
		source := e.Catalog.Relation(oid)
		return source != nil && (slices.Contains(source.NamedTypes, enum) ||
			slices.ContainsFunc(source.Columns, func(c catalog.Column) bool { return e.Catalog.Uses(c, enum) }))
	})
}

func relabelled(column catalog.Column, from, to string) *pg.Node {
	value, old, renamed := columnRef(column.Name), pg.MakeAConstStrNode(from, -1), pg.MakeAConstStrNode(to, -1)
	if !column.Type.OID.IsEnum() {
		return pg.MakeFuncCallNode([]*pg.Node{pg.MakeStrNode("array_replace")}, []*pg.Node{value, old, renamed}, -1)
	}
	when := []*pg.Node{pg.MakeCaseWhenNode(old, renamed, -1)}
	return &pg.Node{Node: &pg.Node_CaseExpr{CaseExpr: &pg.CaseExpr{Arg: value, Args: when, Defresult: value, Location: -1}}}
}

package ddl

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/system"
)

func (e *editor) createEnum(s *pg.CreateEnumStmt) error {
	name, err := dottedName(stringsOf(s.TypeName))
	if err != nil {
		return err
	}
	enum := &catalog.Relation{Kind: catalog.KindEnum, Owner: e.Role.OID}
	for _, label := range stringsOf(s.Vals) {
		if slices.Contains(enum.Labels, label) {
			return pgerr.New(pgerr.UniqueViolation, `enum label "%s" is given twice`, label)
		}
		if err := checkLabel(label); err != nil {
			return err
		}
		enum.Labels = append(enum.Labels, label)
	}
	if enum.OID = e.NewOID(false); !enum.OID.IsEnum() {
		return pgerr.New(pgerr.ProgramLimitExceeded, "this lake has no OIDs left for types")
	}
	return e.placeEnum(enum, name)
}

// placeEnum puts in a new enum, or a copy of one, under a name.
func (e *editor) placeEnum(enum *catalog.Relation, name *pg.RangeVar) error {
	schema, err := e.creationSchema(name)
	if err != nil {
		return err
	}
	if schema.Temporary() {
		return pgerr.Unsupported("a temporary type")
	}
	enum.Schema, enum.Name = schema.OID, name.Relname
	table := e.Catalog.RelationNamed(schema.OID, enum.Name)
	if e.Catalog.EnumNamed(schema.OID, enum.Name) != nil || table != nil && table.Name == enum.Name && hasRowType(table.Kind) {
		return errTypeExists(enum.Name)
	}
	if other := e.Catalog.Namesake(enum); other != nil {
		return errCaseClash(pgerr.DuplicateObject, "type", enum.Name, other.(*catalog.Relation).Name)
	}
	e.put(enum)
	return catalog.CheckText(enum.Name)
}

// hasRowType reports that in Postgres such a relation takes its name among the types too.
func hasRowType(kind catalog.Kind) bool { return kind == catalog.KindTable || kind == catalog.KindView }

func errTypeExists(name string) error {
	return pgerr.New(pgerr.DuplicateObject, `type "%s" already exists`, name)
}

func checkLabel(label string) error {
	if len(label) > types.MaxNameLength {
		return pgerr.New(pgerr.InvalidName, `invalid enum label "%s"`, label).WithDetail("Labels must be %d bytes or less.", types.MaxNameLength)
	}
	return catalog.CheckText(label)
}

// ownedEnum returns a copy of an enum that the session may change, or nil if missingOK skips it.
func (e *editor) ownedEnum(parts []*pg.Node, missingOK bool) (*catalog.Relation, error) {
	name, err := dottedName(stringsOf(parts))
	if err == nil {
		err = e.checkDatabase(name)
	}
	if err != nil {
		return nil, err
	}
	oid, err := system.FindType(&e.Access, name.Schemaname, name.Relname)
	switch {
	case err != nil:
		return nil, err
	case oid == 0 && name.Schemaname != "" && name.Schemaname != systemSchema && e.FindSchema(name.Schemaname) == nil:
		return nil, e.skip(missingOK, errNoSchema(name.Schemaname))
	case oid == 0:
		return nil, e.skip(missingOK, pgerr.New(pgerr.UndefinedObject, `type "%s" does not exist`, strings.Join(stringsOf(parts), ".")))
	case !oid.IsEnum():
		return nil, pgerr.New(pgerr.WrongObjectType, "%s is not an enum", e.typeSQL(oid))
	}
	enum := e.Catalog.Enum(oid).Clone()
	if err := e.requireOwner(enum); err != nil {
		return nil, err
	}
	return enum, nil
}

func (e *editor) enumToDrop(s *pg.DropStmt, node *pg.Node) (catalog.Owned, error) {
	if len(node.GetTypeName().ArrayBounds) > 0 {
		return nil, pgerr.New(pgerr.DependentObjectsStillExist, "cannot drop an array type by itself")
	}
	enum, err := e.ownedEnum(node.GetTypeName().Names, s.MissingOk)
	if enum == nil {
		return nil, err
	}
	return enum, nil
}

// moveEnum renames an enum, or changes its schema. An empty name stays as it is.
func (e *editor) moveEnum(object *pg.Node, schema, name string) error {
	enum, err := e.ownedEnum(object.GetList().GetItems(), false)
	if err != nil {
		return err
	}
	to := &pg.RangeVar{Schemaname: e.Catalog.Schema(enum.Schema).Name, Relname: enum.Name}
	switch {
	case schema == to.Schemaname:
		return nil
	case schema != "":
		to.Schemaname = schema
	default:
		to.Relname = name
	}
	return e.placeEnum(enum, to)
}

func (e *editor) alterOwner(s *pg.AlterOwnerStmt) error {
	if s.ObjectType != pg.ObjectType_OBJECT_TYPE {
		return e.changeSchemaOwner(s)
	}
	enum, err := e.ownedEnum(s.Object.GetList().GetItems(), false)
	if err != nil {
		return err
	}
	return e.changeOwner(enum, &pg.AlterTableCmd{Newowner: s.Newowner})
}

// typeSQL names a type as the session would write it.
func (e *editor) typeSQL(oid types.OID) string {
	if oid.IsBuiltIn() {
		return oid.String()
	}
	return system.TypeName(&e.Access, types.Of(oid))
}

func (e *editor) alterEnum(s *pg.AlterEnumStmt) error {
	enum, err := e.ownedEnum(s.TypeName, false)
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
			if relation.Kind == catalog.KindTable && catalog.EnumOf(column.Type) == enum.OID {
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
		return source != nil && slices.Contains(source.Enums(), enum)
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

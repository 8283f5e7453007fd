package system

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/ident"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/funcs"
	"github.com/lakegate/lakegate/tenant"
)

// Names gives the reg* types their text. What is hidden is spelled and refused like what is missing.
func Names(access *tenant.Access) types.ObjectNames { return &viewer{access: access} }

// noObject is the text of OID 0.
const noObject = "-"

// ObjectName implements types.ObjectNames.
func (v *viewer) ObjectName(regType, object types.OID) string {
	switch {
	case object == 0:
		return noObject
	case regType == types.RegClass && v.relation(object) != nil:
		return RelationName(v.access, v.relation(object))
	case regType == types.RegNamespace && v.schema(object) != nil:
		return ident.Quote(v.schema(object).Name)
	case regType == types.RegRole && v.role(object) != nil:
		return ident.Quote(v.role(object).Name)
	case regType == types.RegType && object.IsBuiltIn():
		return object.String()
	case regType == types.RegType && v.access.KnowsType(v.access.Catalog.Type(object)):
		return TypeName(v.access, types.Of(object))
	case regType == types.RegProcedure && funcs.Proc(object) != nil:
		f := funcs.Proc(object)
		in, name := routineName(f)
		return when(in != schema, in.Name+".") + ident.Quote(name) + "(" + strings.Join(mapped(f.Params, types.OID.String), ",") + ")"
	case regType == types.RegProc:
		if f := funcs.Proc(object); f != nil {
			in, name := routineName(f)
			return when(in != schema || len(funcs.ProcsNamed(name)) > 1, in.Name+".") + ident.Quote(name)
		}
	}
	return strconv.FormatUint(uint64(object), 10)
}

// ObjectID implements types.ObjectNames.
func (v *viewer) ObjectID(regType types.OID, text string) (types.OID, error) {
	if text == noObject {
		return 0, nil
	}
	if text != "" && strings.Trim(text, "0123456789") == "" {
		oid, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return 0, pgerr.New(pgerr.NumericValueOutOfRange, `value "%s" is out of range for type oid`, text)
		}
		return types.OID(oid), nil
	}
	switch regType {
	case types.RegType:
		return v.typeNamed(text)
	case types.RegProc:
		return procNamed(text)
	case types.RegProcedure:
		return v.signatureNamed(text)
	case types.RegClass:
		relation, err := v.relationNamed(text)
		if err != nil {
			return 0, err
		}
		return relation.OID, nil
	}
	names, _ := ident.Split(text, '.')
	if len(names) != 1 {
		return 0, errNameSyntax
	}
	if regType == types.RegRole {
		return v.roleNamed(names[0])
	}
	found, err := v.schemaNamed(names[0])
	if err != nil {
		return 0, err
	}
	return found.OID, nil
}

var errNameSyntax = pgerr.New(pgerr.InvalidName, "invalid name syntax")

// qualified reads a name that may have a schema.
func qualified(text string) (schemaName, name string, err error) {
	names, _ := ident.Split(text, '.')
	return splitQualifier(names)
}

func splitQualifier(names []string) (schemaName, name string, err error) {
	switch len(names) {
	case 0:
		return "", "", errNameSyntax
	case 1:
		return "", names[0], nil
	case 2:
		return names[0], names[1], nil
	case 3:
		return "", "", pgerr.Unsupported("a database name in %q", strings.Join(names, "."))
	}
	return "", "", pgerr.New(pgerr.SyntaxError, "improper qualified name (too many dotted names): %s", strings.Join(names, "."))
}

func dotted(schemaName, name string) string {
	if schemaName == "" {
		return name
	}
	return schemaName + "." + name
}

// RelationSpelled is FindRelation for a name in the form that regclass takes.
func RelationSpelled(access *tenant.Access, text string) (*catalog.Relation, error) {
	schemaName, name, err := qualified(text)
	if err != nil {
		return nil, err
	}
	return FindRelation(access, schemaName, name)
}

func (v *viewer) relationNamed(text string) (*catalog.Relation, error) {
	schemaName, name, err := qualified(text)
	if err != nil {
		return nil, err
	}
	relation, err := resolve(v.access, schemaName, name)
	if relation == nil && err == nil {
		err = pgerr.New(pgerr.UndefinedTable, `relation "%s" does not exist`, dotted(schemaName, name))
	}
	return relation, err
}

func (v *viewer) schemaNamed(name string) (*catalog.Schema, error) {
	if i := slices.IndexFunc(builtInSchemas, func(s *catalog.Schema) bool { return s.Name == name }); i >= 0 {
		return builtInSchemas[i], nil
	}
	if found := v.access.FindSchema(name); found != nil {
		return found, nil
	}
	return nil, pgerr.New(pgerr.InvalidSchemaName, `schema "%s" does not exist`, name)
}

func (v *viewer) roleNamed(name string) (catalog.OID, error) {
	if role := v.access.Catalog.RoleNamed(name); role != nil && v.role(role.OID) != nil {
		return role.OID, nil
	}
	return 0, pgerr.New(pgerr.UndefinedObject, `role "%s" does not exist`, name)
}

func procNamed(text string) (types.OID, error) {
	schemaName, name, err := qualified(text)
	switch found := funcs.ProcsNamed(name); {
	case err != nil:
		return 0, err
	case len(found) == 0 || schemaName != "" && schemaName != schema.Name:
		return 0, pgerr.New(pgerr.UndefinedFunction, `function "%s" does not exist`, text)
	case len(found) > 1:
		return 0, pgerr.New(pgerr.AmbiguousFunction, `more than one function named "%s"`, text)
	default:
		return found[0].OID, nil
	}
}

// signatureNamed finds a function by its name and the types of its parameters, as in abs(integer).
func (v *viewer) signatureNamed(text string) (types.OID, error) {
	name, list, opened := strings.Cut(strings.TrimSpace(text), "(")
	list, closed := strings.CutSuffix(list, ")")
	if !opened || !closed {
		return 0, pgerr.New(pgerr.InvalidTextRepresentation, "expected a list of types in parentheses")
	}
	var params []types.OID
	for param := range strings.FieldsFuncSeq(strings.TrimSpace(list), func(r rune) bool { return r == ',' }) {
		oid, err := v.typeNamed(param)
		if err != nil {
			return 0, err
		}
		params = append(params, oid)
	}
	schemaName, name, err := qualified(name)
	for _, f := range funcs.ProcsNamed(dotted(when(schemaName != schema.Name, schemaName), name)) {
		if slices.Equal(f.Params, params) {
			return f.OID, nil
		}
	}
	return 0, cmp.Or[error](err, pgerr.New(pgerr.UndefinedFunction, `function "%s" does not exist`, text))
}

func (v *viewer) typeNamed(text string) (types.OID, error) {
	parsed := parseTypeName(text)
	if parsed == nil {
		return 0, pgerr.New(pgerr.SyntaxError, `invalid type name "%s"`, text)
	}
	var names []string
	for _, node := range parsed.Names {
		names = append(names, node.GetString_().GetSval())
	}
	schemaName, name, err := splitQualifier(names)
	if err == nil && schemaName != "" {
		_, err = v.schemaNamed(schemaName)
	}
	if err != nil {
		return 0, err
	}
	oid, err := FindType(v.access, schemaName, name)
	if err != nil {
		return 0, err
	}
	if len(parsed.ArrayBounds) > 0 {
		oid, name = oid.Array(), name+"[]"
	}
	if oid == 0 {
		return 0, pgerr.New(pgerr.UndefinedObject, `type "%s" does not exist`, dotted(schemaName, name))
	}
	return oid, nil
}

// parseTypeName has Postgres's grammar read a type, in a statement where nothing else can stand. It is nil for bad syntax.
func parseTypeName(text string) *pg.TypeName {
	const maxBytes = 256 // more than any type needs, and too little to nest deeply
	if len(text) > maxBytes || strings.ContainsRune(text, 0) {
		return nil
	}
	tree, err := pg.Parse("DROP TYPE " + text + "\nCASCADE")
	if err != nil || len(tree.Stmts) != 1 {
		return nil
	}
	drop := tree.Stmts[0].Stmt.GetDropStmt()
	if len(drop.Objects) != 1 || drop.MissingOk || drop.Objects[0].GetTypeName().Setof {
		return nil
	}
	return drop.Objects[0].GetTypeName()
}

func parseIdentifiers(_ *funcs.Site, text string, strict bool) ([]types.Value, error) {
	names, rest, ok := ident.Parse(text)
	if !ok || strict && rest != "" {
		return nil, pgerr.New(pgerr.InvalidParameterValue, `string is not a valid identifier: "%s"`, text)
	}
	return arrayOf(names), nil
}

package ddl

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
)

func constraintNamed(table *catalog.Relation, name string) *catalog.Constraint {
	for i, c := range table.Constraints {
		if c.Name == name && !c.IndexOnly {
			return &table.Constraints[i]
		}
	}
	return nil
}

func primaryKey(table *catalog.Relation) *catalog.Constraint {
	if i := slices.IndexFunc(table.Constraints, func(c catalog.Constraint) bool { return c.Kind == catalog.PrimaryKey }); i >= 0 {
		return &table.Constraints[i]
	}
	return nil
}

func errNoConstraint(table *catalog.Relation, name string) *pgerr.Error {
	return pgerr.New(pgerr.UndefinedObject, `constraint "%s" of relation "%s" does not exist`, name, table.Name)
}

func checkConstraintName(table *catalog.Relation, name string) error {
	if constraintNamed(table, name) != nil {
		return pgerr.New(pgerr.DuplicateObject, `constraint "%s" for relation "%s" already exists`, name, table.Name)
	}
	return nil
}

// constraintOrder is the order in which Postgres makes the constraints of one definition, which decides their names.
var constraintOrder = []pg.ConstrType{
	pg.ConstrType_CONSTR_CHECK, pg.ConstrType_CONSTR_PRIMARY, pg.ConstrType_CONSTR_UNIQUE, pg.ConstrType_CONSTR_FOREIGN,
}

// addConstraints adds those of a new table or column. A key that repeats another only lends it its name.
func (e *editor) addConstraints(table *catalog.Relation, list []*pg.Constraint) error {
	slices.SortStableFunc(list, func(a, b *pg.Constraint) int {
		return slices.Index(constraintOrder, a.Contype) - slices.Index(constraintOrder, b.Contype)
	})
	var distinct []*pg.Constraint
	for _, c := range list {
		i := slices.IndexFunc(distinct, func(earlier *pg.Constraint) bool { return repeatsKey(c, earlier) })
		switch {
		case i >= 0:
			distinct[i].Conname = cmp.Or(distinct[i].Conname, c.Conname)
		case c.Contype == pg.ConstrType_CONSTR_PRIMARY && slices.ContainsFunc(distinct, isPrimary):
			return errSecondPrimaryKey(table).At(c.Location)
		default:
			distinct = append(distinct, proto.CloneOf(c))
		}
	}
	for _, c := range distinct {
		c.SkipValidation = false // NOT VALID means nothing where no row is older than the constraint
		if err := e.addConstraint(table, c); err != nil {
			return err
		}
	}
	return nil
}

func isPrimary(c *pg.Constraint) bool { return c.Contype == pg.ConstrType_CONSTR_PRIMARY }

func repeatsKey(c, earlier *pg.Constraint) bool {
	return c.Contype == pg.ConstrType_CONSTR_UNIQUE && len(earlier.Keys) > 0 && c.NullsNotDistinct == earlier.NullsNotDistinct &&
		c.Deferrable == earlier.Deferrable && c.Initdeferred == earlier.Initdeferred &&
		slices.Equal(stringsOf(c.Keys), stringsOf(earlier.Keys)) && slices.Equal(stringsOf(c.Including), stringsOf(earlier.Including))
}

func errSecondPrimaryKey(table *catalog.Relation) *pgerr.Error {
	return pgerr.New(pgerr.InvalidTableDefinition, `multiple primary keys for table "%s" are not allowed`, table.Name)
}

func (e *editor) addConstraint(table *catalog.Relation, c *pg.Constraint) error {
	switch {

	case c.Contype == pg.ConstrType_CONSTR_CHECK:
		return e.addCheck(table, c)
	case c.Contype == pg.ConstrType_CONSTR_FOREIGN:
		return e.addForeignKey(table, c)
	case c.Contype == pg.ConstrType_CONSTR_EXCLUSION:
		return pgerr.Unsupported("EXCLUDE").At(c.Location)
	case c.Indexname != "":
		return e.addKeyUsingIndex(table, c)
	}
	return e.addKey(table, c)
}

// attach gives a table a constraint, which its rows must then meet.
func (e *editor) attach(table *catalog.Relation, constraint catalog.Constraint) {
	table.Constraints = append(table.Constraints, constraint)
	if !constraint.NotValid {
		e.verify(part{relation: table.OID, constraint: constraint.OID})
	}
}

// No table inherits from another, so NO INHERIT holds of every check.
func (e *editor) addCheck(table *catalog.Relation, c *pg.Constraint) error {
	text, positions, err := e.condition(c.RawExpr, table)
	if err == nil {
		err = checkConstraintName(table, c.Conname)
	}
	if err != nil {
		return e.placedIfNew(table, err)
	}
	name := c.Conname
	if name == "" {
		var columns []string
		if len(positions) == 1 {
			columns = namesAt(table, positions)
		}
		name = chooseName(table.Name, columns, "check", e.constraintTaken(table.Schema))
	}
	e.attach(table, catalog.Constraint{
		OID: e.newOID(table.Schema), Name: name, Kind: catalog.Check, Columns: positions, Expression: text, NotValid: c.SkipValidation,
	})
	return nil
}

func namesAt(table *catalog.Relation, positions []int) []string {
	names := make([]string, len(positions))
	for i, position := range positions {
		names[i] = table.Columns[position].Name
	}
	return names
}

func (e *editor) addKey(table *catalog.Relation, c *pg.Constraint) error {
	err := only(c, "contype", "conname", "keys", "including", "nulls_not_distinct", "options", "indexspace", "deferrable", "initdeferred")
	if err != nil {
		return at(err, c.Location)
	}
	key, label, noun := catalog.Constraint{Kind: catalog.Unique, NullsNotDistinct: c.NullsNotDistinct, Deferrable: c.Deferrable, Deferred: c.Initdeferred}, "key", "unique"
	if isPrimary(c) {
		key.Kind, label, noun = catalog.PrimaryKey, "pkey", "primary key"
	}
	index, names := &catalog.Index{Table: table.OID, Method: btree}, stringsOf(slices.Concat(c.Keys, c.Including))
	for i, name := range names {
		position := table.ColumnIndex(name)
		switch {
		case position < 0 && e.isNew(table):
			return pgerr.New(pgerr.UndefinedColumn, `column "%s" named in key does not exist`, name).At(c.Location)
		case position < 0:
			return errNoColumn(table, name)
		case i >= len(c.Keys):
			index.Include = append(index.Include, table.Columns[position].Number)
		case slices.Contains(names[:i], name):
			return pgerr.New(pgerr.DuplicateColumn, `column "%s" appears twice in %s constraint`, name, noun).At(c.Location)
		default:
			index.Elements = append(index.Elements, catalog.IndexElement{Column: table.Columns[position].Number})
		}
		index.Uses = append(index.Uses, table.Columns[position].Number)
	}
	if isPrimary(c) {
		names = nil
	}
	if key.Name = c.Conname; key.Name == "" {
		relationTaken, constraintTaken := e.relationTaken(table.Schema), e.constraintTaken(table.Schema)
		key.Name = chooseName(table.Name, names, label, func(name string) bool { return relationTaken(name) || constraintTaken(name) })
	}
	if _, err := readOptions(c.Options); err != nil {
		return err
	}
	return e.addIndex(table, key.Name, index, &key)
}

// makePrimary makes the columns of what is to be the table's primary key NOT NULL.
func (e *editor) makePrimary(table *catalog.Relation, positions []int) error {
	if primaryKey(table) != nil {
		return errSecondPrimaryKey(table)
	}
	for _, position := range positions {
		e.setNotNull(table, &table.Columns[position])
	}
	return nil
}

func (e *editor) addKeyUsingIndex(table *catalog.Relation, c *pg.Constraint) error {
	index := e.Catalog.RelationNamed(table.Schema, c.Indexname)
	switch {
	case e.isNew(table):
		return pgerr.New(pgerr.FeatureNotSupported, "cannot use an existing index in CREATE TABLE").At(c.Location)
	case index == nil:
		return pgerr.New(pgerr.UndefinedObject, `index "%s" does not exist`, c.Indexname).At(c.Location)
	case index.Kind != catalog.KindIndex:
		return errNotA(index, "index")
	case index.Index.Table != table.OID:
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, `index "%s" does not belong to table "%s"`, index.Name, table.Name).At(c.Location)
	}
	key := table.Constraint(index.OID)
	switch {
	case key == nil:
		return pgerr.New(pgerr.WrongObjectType, `"%s" is not a unique index`, index.Name).At(c.Location)
	case key.Computed:
		return pgerr.New(pgerr.WrongObjectType, `index "%s" has an expression or a predicate`, index.Name).At(c.Location).
			WithDetail("Cannot create a primary key or unique constraint using such an index.")
	case !key.IndexOnly:
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, `index "%s" is already associated with a constraint`, index.Name).At(c.Location)
	case isPrimary(c):
		if err := e.makePrimary(table, key.Columns); err != nil {
			return err
		}
		key.Kind = catalog.PrimaryKey
	}
	key.Deferrable, key.Deferred = c.Deferrable, c.Initdeferred
	if key.IndexOnly = false; c.Conname == "" || c.Conname == index.Name {
		return nil
	}
	e.Notice(pgerr.New(pgerr.SuccessfulCompletion, `ALTER TABLE / ADD CONSTRAINT USING INDEX will rename index "%s" to "%s"`, index.Name, c.Conname))
	return e.renameRelation(index, c.Conname)
}

func (e *editor) dropConstraint(table *catalog.Relation, command *pg.AlterTableCmd) error {
	constraint := constraintNamed(table, command.Name)
	if constraint == nil {
		return e.skip(command.MissingOk, errNoConstraint(table, command.Name))
	}
	return e.dropParts([]part{{relation: table.OID, constraint: constraint.OID}}, command.Behavior)
}

func (e *editor) validateConstraint(table *catalog.Relation, command *pg.AlterTableCmd) error {
	switch constraint := constraintNamed(table, command.Name); {
	case constraint == nil:
		return errNoConstraint(table, command.Name)
	case constraint.IsKey():
		return pgerr.New(pgerr.WrongObjectType, `constraint "%s" of relation "%s" is not a foreign key or check constraint`, command.Name, table.Name)
	case constraint.NotValid:
		constraint.NotValid = false
		e.verify(part{relation: table.OID, constraint: constraint.OID})
	}
	return nil
}

func (e *editor) alterConstraint(table *catalog.Relation, command *pg.AlterTableCmd) error {
	given := command.Def.GetConstraint()
	switch key := constraintNamed(table, given.Conname); {
	case key == nil:
		return errNoConstraint(table, given.Conname)
	case key.Kind != catalog.ForeignKey:
		return pgerr.New(pgerr.WrongObjectType, `constraint "%s" of relation "%s" is not a foreign key constraint`, key.Name, table.Name)
	default:
		key.Deferrable, key.Deferred = given.Deferrable, given.Initdeferred
	}
	return nil
}

package system

import (
	"fmt"
	"strings"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// fillers derives the rows of each relation that can have any.
var fillers map[string]func(*table)

func init() { // pg_class lists what has a filler, so a plain initialiser would be a cycle
	fillers = map[string]func(*table){
		"pg_am":                  fillAccessMethods,
		"pg_attrdef":             fillDefaults,
		"pg_attribute":           fillAttributes,
		"pg_auth_members":        fillMemberships,
		"pg_class":               fillClasses,
		"pg_collation":           fillCollations,
		"pg_constraint":          fillConstraints,
		"pg_cursors":             fillFromSession,
		"pg_database":            fillDatabases,
		"pg_db_role_setting":     fillRoleSettings,
		"pg_depend":              fillDependencies,
		"pg_description":         fillDescriptions,
		"pg_enum":                fillEnums,
		"pg_index":               fillIndex,
		"pg_indexes":             fillIndexes,
		"pg_namespace":           fillNamespaces,
		"pg_prepared_statements": fillFromSession,
		"pg_rewrite":             fillRules,
		"pg_roles":               fillRoles,
		"pg_sequence":            fillSequence,
		"pg_sequences":           fillSequences,
		"pg_settings":            fillFromSession,
		"pg_stat_activity":       fillFromSession,
		"pg_tables":              fillTables,
		"pg_tablespace":          fillTablespaces,
		"pg_type":                fillTypes,
		"pg_user":                fillUsers,
		"pg_views":               fillViews,
	}
}

// empty lists the relations of features that a lake does not have.
var empty = strings.Fields(`
	pg_available_extensions pg_default_acl pg_event_trigger pg_extension
	pg_foreign_data_wrapper pg_foreign_server pg_foreign_table pg_inherits pg_largeobject pg_largeobject_metadata
	pg_matviews pg_parameter_acl pg_partitioned_table pg_policies pg_policy pg_prepared_xacts pg_publication
	pg_publication_namespace pg_publication_rel pg_publication_tables pg_range pg_replication_slots pg_rules
	pg_seclabel pg_seclabels pg_shdescription pg_shseclabel pg_statistic_ext pg_subscription pg_subscription_rel
	pg_transform pg_trigger pg_user_mapping pg_user_mappings`)

// Rows returns the rows of a system relation, or the one row of a sequence.
func Rows(env *funcs.Env, relation *catalog.Relation) ([][]types.Value, error) {
	if relation.Kind == catalog.KindSequence {
		progress := env.Sequences.Progress(relation)
		return [][]types.Value{{progress.Last, int64(0), progress.Called}}, nil
	}
	if Relation(relation.OID) == nil {
		return nil, pgerr.Unsupported("the system catalog %s", relation.Name)
	}
	t := &table{viewer: &viewer{access: env.Access}, definition: definitions().byOID[relation.OID], env: env}
	if fill := fillers[relation.Name]; fill != nil {
		fill(t)
	}
	return t.rows, nil
}

// table collects the rows of one relation for one session.
type table struct {
	*viewer
	definition *definition
	env        *funcs.Env
	rows       [][]types.Value
}

// row holds values by column name. A column that it leaves out is false if
// boolean, zero or empty if NOT NULL, and otherwise NULL.
type row map[string]any

func (t *table) add(given row) {
	values := make([]types.Value, len(t.definition.Columns))
	for i, column := range t.definition.Columns {
		values[i] = blank(column)
	}
	for name, value := range given {
		position, ok := t.definition.positions[name]
		if !ok {
			panic(fmt.Sprintf("system: %s has no column %s", t.definition.Name, name))
		}
		values[position] = valueOf(value)
	}
	t.rows = append(t.rows, values)
}

func blank(column catalog.Column) types.Value {
	switch oid := column.Type.OID; {
	case oid == types.Bool:
		return false
	case !column.NotNull:
		return nil
	case oid.Info().Category == 'N':
		return int64(0)
	}
	return ""
}

// valueOf widens the model's integers, and turns a byte into a "char".
func valueOf(value any) types.Value {
	switch v := value.(type) {
	case types.OID:
		return int64(v)
	case int:
		return int64(v)
	case int16:
		return int64(v)
	case int32:
		return int64(v)
	case byte:
		return string(rune(v))
	}
	return value
}

package funcs

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.yaml.in/yaml/v3"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/engine"
	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/tenant"
)

// testZone has daylight saving, and an offset in seconds before 1883.
const testZone = "America/New_York"

// rig runs rendered SQL on the engine.
type rig struct {
	env  *Env
	ctx  context.Context
	conn *engine.Conn
}

func newRig(t *testing.T) *rig {
	t.Helper()
	e, err := engine.Open(t.Context(), engine.Config{Functions: GoFunctions(), SpillDir: t.TempDir(), Log: zap.NewNop()})
	if err != nil {
		t.Fatal(engine.Reason(err))
	}
	t.Cleanup(e.Close)
	conn := must(e.Conn())
	t.Cleanup(conn.Close)
	role := &catalog.Role{OID: catalog.AdminRole, Name: "admin", Superuser: true}
	public := &catalog.Schema{OID: catalog.PublicSchema, Name: "public", Owner: role.OID}
	env := &Env{
		Style:  &types.Style{Zone: must(types.LoadZone(testZone)), ExtraFloatDigits: 1},
		Access: &tenant.Access{Catalog: catalog.New(role, public), Role: role, Login: role, SearchPath: []string{"$user", "public"}},
	}
	return &rig{env: env, ctx: WithEnv(t.Context(), env), conn: conn}
}

// literal is a constant of a type such as "numeric(15,2)[]".
func (r *rig) literal(typeName, text string) Arg {
	t := parseType(typeName)
	return constant(must(types.Parse(t, text, r.env.Style)), t)
}

// call resolves, converts and renders, as the binder and the printer do.
func (r *rig) call(name string, call Call) (Arg, error) {
	oids := make([]types.OID, len(call.Args))
	for i, arg := range call.Args {
		oids[i] = arg.Type.OID
	}
	m, err := request{name: name, args: oids, operator: !strings.ContainsAny(name, "abcdefghijklmnopqrstuvwxyz")}.resolve()
	if err != nil {
		return Arg{}, err
	}
	return r.render(m, call)
}

func (r *rig) render(m *Match, call Call) (result Arg, err error) {
	given := call.Args
	result.Fixed = m.Func.Kind == Scalar && !m.Func.Volatile && !slices.ContainsFunc(given, Arg.varies)
	call.Args, call.Env = make([]Arg, len(given)), r.env
	for i, arg := range given {
		if call.Args[i], err = r.convert(arg, m.Args[i]); err != nil {
			return result, err
		}
		result.Volatile = result.Volatile || arg.Volatile
	}
	call.Result = m.ResultType(call.Args)
	result.Type, result.Volatile = call.Result, result.Volatile || m.Func.Volatile
	result.SQL, err = m.Render(&call)
	return result, err
}

func (r *rig) convert(arg Arg, to types.OID) (converted Arg, err error) {
	if arg.Type.OID == to {
		return arg, nil
	}
	converted = Arg{Type: CastType(arg, to), Fixed: !arg.varies(), Volatile: arg.Volatile}
	converted.SQL, err = RenderCast(arg, converted.Type, Implicit, r.env)
	return converted, err
}

// value runs an expression and returns its text.
func (r *rig) value(arg Arg, from string) (string, error) {
	rows, err := r.conn.Rows(r.ctx, "SELECT "+arg.SQL+" "+from)
	if err != nil {
		return "", err
	}
	return r.text(arg.Type, rows[0][0]), nil
}

const nullText = "<null>"

func (r *rig) text(t types.Type, v types.Value) string {
	if v == nil {
		return nullText
	}
	return string(types.AppendText(nil, t, v, r.env.Style))
}

// valuesTable is a FROM clause with the columns c0, c1, … and the row number n.
func valuesTable(rows [][]Arg, spell func(Arg) string) string {
	names := []string{"n"}
	for i := range rows[0] {
		names = append(names, plan.ColumnName(i))
	}
	tuples := make([]string, len(rows))
	for n, row := range rows {
		tuples[n] = "(" + strconv.Itoa(n)
		for _, arg := range row {
			tuples[n] += ", " + spell(arg)
		}
		tuples[n] += ")"
	}
	return " FROM (VALUES " + strings.Join(tuples, ", ") + ") t(" + strings.Join(names, ", ") + ")"
}

func engineSQL(arg Arg) string { return arg.SQL }

func (r *rig) postgresSQL(arg Arg) string {
	if arg.Value == nil {
		return "NULL::" + arg.Type.String()
	}
	return ducksql.String(r.text(arg.Type, arg.Value)) + "::" + arg.Type.String()
}

func columnsOf(row []Arg) []Arg {
	columns := make([]Arg, len(row))
	for i, arg := range row {
		columns[i] = Arg{Type: arg.Type, SQL: plan.ColumnName(i), Cheap: true}
	}
	return columns
}

func parseType(name string) types.Type {
	base, rest, _ := strings.Cut(name, "(")
	list, suffix, _ := strings.Cut(rest, ")")
	var modifiers []int32
	for modifier := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		modifiers = append(modifiers, int32(must(strconv.Atoi(modifier))))
	}
	return must(types.Declare(typeNamed(base+suffix), modifiers))
}

// sampleFile is testdata/samples.yaml.
type sampleFile struct {
	Types, Parameters      map[string][]string
	Polymorphic, Unmatched []string
	Differences            map[string]string
}

func loadSamples(t *testing.T) *sampleFile {
	t.Helper()
	var samples sampleFile
	if err := yaml.Unmarshal(must(os.ReadFile("testdata/samples.yaml")), &samples); err != nil {
		t.Fatal(err)
	}
	return &samples
}

package funcs

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/engine"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

func (r *rig) apply(name string, args ...Arg) Arg { return must(r.call(name, Call{Args: args})) }

func (r *rig) expect(t *testing.T, arg Arg, from, want string) {
	t.Helper()
	got, err := r.value(arg, from)
	if err != nil {
		got = string(pgerr.From(err).Code)
	}
	if got != want {
		t.Errorf("%s %s: got %s (%v), want %s", arg.SQL, from, got, err, want)
	}
}

func column(typeName, sql string) Arg { return Arg{Type: parseType(typeName), SQL: sql, Cheap: true} }

func TestNestedCallsGrowLinearly(t *testing.T) {
	const depth = 40
	r := newRig(t)
	x := column("int8", "range")
	nested := x
	for range depth {
		nested = r.apply("/", x, nested)
	}
	if len(nested.SQL) > depth*maxRepeatedArg {
		t.Errorf("%d calls take %d bytes", depth, len(nested.SQL))
	}
	r.expect(t, nested, "FROM range(7, 8)", "7")
}

func TestVolatileArgumentsRunOnce(t *testing.T) {
	r := newRig(t)
	must(r.conn.Exec(r.ctx, "CREATE SEQUENCE counter"))
	next := Arg{Type: types.Of(types.Int8), SQL: "nextval('counter')", Volatile: true}
	r.expect(t, r.apply("/", r.literal("int8", "6"), next), "", "6")
	r.expect(t, r.apply("avg", next), "FROM range(3)", "3")
	r.expect(t, next, "", "5")
}

// DuckDB may evaluate a function on a whole dictionary, or ahead of the condition that guards it.
func TestFailingCallsSeeOnlyTheirRows(t *testing.T) {
	r := newRig(t)
	file := "'" + t.TempDir() + "/t.parquet'"
	must(r.conn.Exec(r.ctx, "COPY (SELECT range % 2 AS kind, if(kind = 0, '2', 'x') AS digits, (1 - kind)::DOUBLE AS divisor FROM range(200000)) TO "+file))
	number := must(RenderCast(column("text", "digits"), types.Of(types.Int4), Explicit, r.env))
	r.expect(t, r.apply("sum", column("int4", number)), "FROM "+file+" WHERE kind = 0", "200000")

	quotient := r.apply("/", r.literal("float8", "1"), column("float8", "divisor"))
	for _, guard := range []string{"divisor <> 0", "digits NOT IN ('x', 'y', 'z')", "regexp_matches(digits || kind, '^[0-9]+$')"} {
		r.expect(t, r.apply("count"), "FROM "+file+" WHERE "+guard+" AND "+quotient.SQL+" > 0", "100000")
		r.expect(t, r.apply("count"), "FROM "+file+" WHERE "+guard+" AND "+number+" > 0", "100000")
	}
}

func TestCallsOnConstantsAreFolded(t *testing.T) {
	r := newRig(t)
	three := r.literal("numeric", "3")
	nested := r.apply("/", r.apply("/", r.literal("numeric", "18"), three), three)
	rows := must(r.conn.Rows(r.ctx, "EXPLAIN SELECT "+nested.SQL+" + range FROM range(5)"))
	if plan := rows[0][1].(string); strings.Contains(plan, "go_") {
		t.Errorf("the plan still calls Go:\n%s", plan)
	}
}

func TestNarrowArithmetic(t *testing.T) {
	r := newRig(t)
	price := column("numeric(15,2)", "price")
	for _, narrow := range []bool{true, false} {
		square := must(r.call("*", Call{Args: []Arg{price, price}, Narrow: narrow}))
		total := must(r.call("sum", Call{Args: []Arg{square}, Narrow: narrow}))
		r.expect(t, total, "FROM (SELECT 1.5::DECIMAL(15,2) AS price FROM range(2))", "4.5000")

		got, err := r.value(total, "FROM (SELECT 1e12::DECIMAL(15,2) AS price)")
		if narrow != engine.IsDecimalOverflow(err) || !narrow && got != "1"+strings.Repeat("0", 24)+".0000" {
			t.Errorf("with narrow %t: got %q, %v", narrow, got, err)
		}
	}
}

func TestCommonType(t *testing.T) {
	money, null := column("numeric(15,2)", ""), constant(nil, types.Of(types.Numeric))
	number := func(digits, scale int) Arg { return constant(types.DecimalOf(0), types.NumericOf(digits, scale)) }
	trimmed := func(t types.Type) types.Type { t.Trim = true; return t }
	for _, c := range []struct {
		branches []Arg
		want     types.Type
	}{
		{[]Arg{money, money}, money.Type},
		{[]Arg{money, null}, types.NumericOf(15, 2)},
		{[]Arg{number(1, 0), money}, types.NumericOf(15, 2)},
		{[]Arg{money, number(4, 3)}, trimmed(types.NumericOf(16, 3))},
		{[]Arg{money, column("numeric(20,0)", "")}, trimmed(types.NumericOf(22, 2))},
		{[]Arg{number(2, 1), number(3, 1)}, types.NumericOf(3, 1)},
		{[]Arg{number(1, 0), number(2, 1)}, trimmed(types.NumericOf(2, 1))},
		{[]Arg{column("bpchar(3)", ""), constant(nil, types.Of(types.BPChar))}, parseType("bpchar(3)")},
		{[]Arg{column("varchar(3)", ""), column("varchar(4)", "")}, types.Of(types.Varchar)},
	} {
		if got := CommonType(c.branches); got != c.want {
			t.Errorf("%+v: got %#v, want %#v", c.branches, got, c.want)
		}
	}
}

func TestAssignmentDoesNotCut(t *testing.T) {
	r := newRig(t)
	short := Arg{Type: parseType("varchar(2)")}
	short.SQL = must(RenderCast(column("text", "v"), short.Type, Assignment, r.env))
	r.expect(t, short, "FROM (SELECT 'ab  ' AS v)", "ab")
	r.expect(t, short, "FROM (SELECT 'abc' AS v)", "22001")
}

func TestFailingConstantWaitsForItsBranch(t *testing.T) {
	r := newRig(t)
	bad := must(RenderCast(r.literal("text", "x"), types.Of(types.Int4), Explicit, r.env))
	choice := column("int4", "CASE WHEN range > 0 THEN "+bad+" ELSE 1 END")
	r.expect(t, choice, "FROM range(1)", "1")
	r.expect(t, choice, "FROM range(1, 2)", "22P02")
}

func TestExtras(t *testing.T) {
	r := newRig(t)
	const from = "FROM (VALUES (1, 0.01::DECIMAL(15,2), 'a'), (2, 0.02, 'b'), (NULL, NULL, 'a')) t(n, d, s)"
	n, s := column("int4", "n"), column("text", "s")
	r.expect(t, r.apply("median", n), from, "1.5")
	r.expect(t, r.apply("median", column("numeric(15,2)", "d")), from, "0.015")
	r.expect(t, r.apply("approx_count_distinct", s), from, "2")
	r.expect(t, r.apply("arg_max", s, n), from, "b")
	r.expect(t, r.apply("arg_min", s, n), from, "a")
	day := r.literal("interval", "1 day")
	r.expect(t, r.apply("time_bucket", day, r.literal("timestamp", "2024-07-01 03:00")), "", "2024-07-01 00:00:00")
	r.expect(t, r.apply("time_bucket", day, r.literal("timestamptz", "2024-07-01 03:00+00")), "", "2024-06-30 00:00:00-04")
}

type settingsMap map[string]string

func (s settingsMap) Show(name string) (string, error) {
	if value, found := s[name]; found {
		return value, nil
	}
	return "", pgerr.New(pgerr.UndefinedObject, "unrecognized configuration parameter")
}

func (s settingsMap) Set(name, value string, _ bool) error {
	s[name] = value
	return nil
}

func TestSessionFunctions(t *testing.T) {
	r := newRig(t)
	r.env.Settings, r.env.Database, r.env.BackendPID, r.env.Snapshot = settingsMap{}, "it's", 7, 41
	for name, want := range map[string]string{
		"current_user": "admin", "session_user": "admin", "current_database": "it's", "current_schema": "public",
		"pg_backend_pid": "7", "lake_current_snapshot": "41",
	} {
		r.expect(t, r.apply(name), "", want)
	}
	yes, name := r.literal("bool", "t"), r.literal("text", "app.user")
	r.expect(t, r.apply("current_schemas", yes), "", "{pg_catalog,public}")
	r.expect(t, r.apply("current_setting", name), "", "42704")
	r.expect(t, r.apply("current_setting", name, yes), "", nullText)
	both := r.apply("set_config", name, r.literal("text", "a"), yes).SQL + " || " + r.apply("current_setting", name, yes).SQL
	r.expect(t, column("text", both), "", "aa")
}

func TestRandomValuesDiffer(t *testing.T) {
	r := newRig(t)
	die := r.apply("random", r.literal("int4", "1"), r.literal("int4", "6"))
	r.expect(t, column("int4[]", "list_sort(list(DISTINCT "+die.SQL+"))"), "FROM range(5000)", "{1,2,3,4,5,6}")
	for _, name := range []string{"random", "random_normal", "gen_random_uuid"} {
		r.expect(t, column("int8", "count(DISTINCT "+r.apply(name).SQL+")"), "FROM range(100)", "100")
	}
}

func TestSleepEndsWithItsStatement(t *testing.T) {
	r := newRig(t)
	r.expect(t, r.apply("pg_sleep", r.literal("float8", "0.001")), "", "")
	timeout := pgerr.New(pgerr.QueryCanceled, "timed out")
	ctx, cancel := context.WithTimeoutCause(r.ctx, 20*time.Millisecond, timeout)
	defer cancel()
	if _, err := r.conn.Rows(ctx, "SELECT "+r.apply("pg_sleep", r.literal("float8", "Infinity")).SQL); !errors.Is(err, timeout) {
		t.Errorf("got %v", err)
	}
}

// A renderer may put a user's constant into a template, where it must stay text.
func FuzzQuotedTextInTemplate(f *testing.F) {
	f.Add("it's sum[[$1]] + @f:int8($2...)")
	f.Fuzz(func(t *testing.T, text string) {
		quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
		got, err := (&Match{Func: &Func{}}).expand(&Call{Args: []Arg{{SQL: "x"}}}, "f($1, "+quoted+", $1)")
		if err != nil || got != "f(x, "+quoted+", x)" {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

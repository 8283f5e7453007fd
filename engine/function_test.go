package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/internal/vector"
)

type sample struct {
	t      types.Type
	values []types.Value
}

// samples has values of every engine type, and an array of each.
func samples() []sample {
	decimal := func(n int64, scale int) types.Value { return types.Decimal{Lo: uint64(n), Hi: n >> 63, Scale: scale} }
	all := []sample{
		{types.Of(types.Bool), []types.Value{true, false}},
		{types.Of(types.Int2), []types.Value{int64(math.MinInt16), int64(7)}},
		{types.Of(types.Int4), []types.Value{int64(math.MaxInt32), int64(-1)}},
		{types.Of(types.Int8), []types.Value{int64(math.MinInt64)}},
		{types.Of(types.Float4), []types.Value{float32(1.5)}},
		{types.Of(types.Float8), []types.Value{math.Inf(-1), 0.1}},
		{types.NumericOf(4, 2), []types.Value{decimal(-9999, 2)}},
		{types.NumericOf(9, 0), []types.Value{decimal(999999999, 0)}},
		{types.NumericOf(18, 18), []types.Value{decimal(-5, 18), decimal(0, 18)}},
		{types.NumericOf(38, 3), []types.Value{types.Decimal{Lo: 1, Hi: -1 << 40, Scale: 3}}},
		{types.Of(types.Text), []types.Value{"", "twelve bytes", "thirteen byte", "é'\"", strings.Repeat("long ", 100)}},
		{types.Of(types.Bytea), []types.Value{[]byte{}, []byte("\x00\xff and some more bytes")}},
		{types.Of(types.Date), []types.Value{types.Days(-3), types.Days(math.MaxInt32)}},
		{types.Of(types.Time), []types.Value{types.Clock(3723000001)}},
		{types.Of(types.Timestamp), []types.Value{types.Micros(1e15)}},
		{types.Of(types.TimestampTZ), []types.Value{types.Instant(-1e15)}},
		{types.Of(types.Interval), []types.Value{types.Span{Months: -1, Days: 2, Micros: -3}}},
		{types.Of(types.UUID), []types.Value{[16]byte{0: 0xf1, 15: 2}, [16]byte{0: 1, 8: 0x80}}},
	}
	for i := range all {
		all[i].values = append(all[i].values, nil)
		all = append(all, sample{all[i].t.Array(), []types.Value{all[i].values, []types.Value{}, nil}})
	}
	return all
}

func first(_ context.Context, args []types.Value) (types.Value, error) { return args[0], nil }

func TestFunctionsCarryEveryType(t *testing.T) {
	var config Config
	for i, s := range samples() {
		config.Functions = append(config.Functions, vector.Function{Name: fmt.Sprint("same", i), Result: s.t, Run: vector.PerRow(first)})
	}
	_, conn := open(t, config)
	for i, s := range samples() {
		literals := make([]string, len(s.values))
		for j, value := range s.values {
			literals[j] = ducksql.Literal(value, s.t)
			wantRow(t, conn, fmt.Sprintf("SELECT same%d(%s)", i, literals[j]), value)
		}
		wantRow(t, conn, fmt.Sprintf(`SELECT bool_and(same%d(v) IS NOT DISTINCT FROM v), any_value(typeof(same%[1]d(v)) = typeof(v))
			FROM (SELECT [%s][range %% %d + 1] AS v FROM range(5000))`, i, strings.Join(literals, ", "), len(literals)), true, true)
	}
}

func TestArgumentsOfOtherTypes(t *testing.T) {
	var got []types.Value
	_, conn := open(t, Config{Functions: []vector.Function{{Name: "f", Result: types.Of(types.Bool),
		Run: vector.Strict(func(_ context.Context, args []types.Value) (types.Value, error) {
			got = append([]types.Value{}, args...)
			return true, nil
		})}}})
	wantRow(t, conn, "SELECT f(1, NULL)", nil)
	wantRow(t, conn, "SELECT f('a', 255::UTINYINT, 18446744073709551615::UBIGINT, 5::HUGEINT, {x: 1, y: [NULL]}, MAP {'k': 2})", true)
	want := []types.Value{"a", int64(255), types.Decimal{Lo: math.MaxUint64}, types.DecimalOf(5),
		[]types.Value{int64(1), []types.Value{nil}}, []types.Value{[]types.Value{"k", int64(2)}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if _, err := conn.Rows(t.Context(), "SELECT f('1'::BIT)"); !pgerr.Is(err, pgerr.FeatureNotSupported) {
		t.Errorf("a BIT argument gave %v", err)
	}
}

func TestWriterChecksValues(t *testing.T) {
	function := func(name string, result types.Type) vector.Function {
		return vector.Function{Name: name, Result: result, Run: vector.PerRow(first)}
	}
	_, conn := open(t, Config{Functions: []vector.Function{
		function("money", types.NumericOf(4, 2)), function("small", types.Of(types.Int2)),
		{Name: "broken", Result: types.Of(types.Text), Run: func(_ context.Context, _ *vector.Chunk, out vector.Writer) error {
			return out.Set(0, "\xff")
		}},
		{Name: "rewritten", Result: types.Of(types.Text), Run: func(_ context.Context, _ *vector.Chunk, out vector.Writer) error {
			return errors.Join(out.Set(0, "a string that is not inlined"), out.Set(0, nil), out.Set(0, "twelve bytes"))
		}},
	}})
	wantRow(t, conn, "SELECT money(1.005)::VARCHAR, rewritten()", "1.01", "twelve bytes")
	for sql, code := range map[string]pgerr.Code{
		"SELECT money(100.0)": pgerr.NumericValueOutOfRange,
		"SELECT small(40000)": pgerr.NumericValueOutOfRange,
		"SELECT small('a')":   pgerr.InternalError,
		"SELECT broken()":     pgerr.CharacterNotInRepertoire,
	} {
		if _, err := conn.Rows(t.Context(), sql); !pgerr.Is(err, code) {
			t.Errorf("%s gave %v, want %s", sql, err, code)
		}
	}
}

type callerKey struct{}

func TestFunctionsGetTheirStatementsContext(t *testing.T) {
	e, setup := open(t, Config{Functions: []vector.Function{{Name: "caller", Result: types.Of(types.Int8),
		Run: vector.PerRow(func(ctx context.Context, _ []types.Value) (types.Value, error) { return ctx.Value(callerKey{}), nil })}}})
	run(t, setup, "CREATE TABLE t AS SELECT range AS n FROM range(130000)", "CREATE VIEW v AS SELECT caller(n) AS c FROM t")
	var group sync.WaitGroup
	for worker := range int64(4) {
		conn := connect(t, e)
		group.Go(func() {
			for round := range int64(3) {
				id := worker*10 + round
				rows, err := conn.Rows(context.WithValue(t.Context(), callerKey{}, id),
					"WITH w AS NOT MATERIALIZED (FROM v) SELECT caller(), (SELECT min(c) FROM w), (SELECT max(c) FROM w)")
				if err != nil || !cmp.Equal(rows[0], []types.Value{id, id, id}) {
					t.Errorf("caller %d got %v, %v", id, rows, err)
				}
			}
		})
	}
	group.Wait()
}

func TestFunctionFailures(t *testing.T) {
	planned := []error{errors.New("zero"), errors.New("one")}
	var calls atomic.Int64
	_, conn := open(t, Config{Functions: []vector.Function{
		{Name: "fail", Result: types.Of(types.Int8), Run: vector.PerRow(func(_ context.Context, args []types.Value) (types.Value, error) {
			return nil, planned[args[0].(int64)]
		})},
		{Name: "next", Result: types.Of(types.Int8), Volatile: true, Run: vector.PerRow(func(context.Context, []types.Value) (types.Value, error) {
			return calls.Add(1), nil
		})},
	}})
	// DuckDB meets the first error while folding, and passes over it.
	if _, err := drain(t.Context(), conn, "SELECT CASE WHEN range < 0 THEN fail(0) ELSE fail(range + 1) END FROM range(1)"); !errors.Is(err, planned[1]) {
		t.Errorf("got %v, want the function's own error", err)
	}
	if _, err := conn.Rows(t.Context(), "SELECT fail(2)"); !pgerr.Is(err, pgerr.InternalError) || !strings.Contains(Reason(err), "index out of range") {
		t.Errorf("a panic gave %v", err)
	}
	wantRow(t, conn, "SELECT count(DISTINCT next()) FROM range(3000)", int64(3000))
}

func TestFunctionsNeverSeeExcludedRows(t *testing.T) {
	_, conn := open(t, Config{Functions: []vector.Function{{Name: "picky", Result: types.Of(types.Int8),
		Run: vector.PerRow(func(_ context.Context, args []types.Value) (types.Value, error) {
			if args[0] == "bad" {
				return nil, errors.New("called on an excluded row")
			}
			return int64(1), nil
		})}}})
	run(t, conn, "ATTACH "+ducksql.String(t.TempDir()+"/db")+" AS d", "SET force_compression = 'dictionary'",
		"CREATE TABLE d.t AS SELECT range % 2 = 0 AS ok, if(ok, 'good', 'bad') AS s FROM range(10000)", "CHECKPOINT d")
	wantRow(t, conn, "SELECT count(picky(s)) FROM d.t WHERE ok", int64(5000))
	wantRow(t, conn, "SELECT count(CASE WHEN ok THEN picky(s) END) FROM d.t", int64(5000))
}

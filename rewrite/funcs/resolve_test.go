package funcs

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

var argumentTypes = []string{
	"unknown", "unknown", "unknown", "bool", "int2", "int4", "int8", "float4", "float8", "numeric", "text", "varchar", "bpchar", "name",
	"char", "bytea", "oid", "regclass", "date", "time", "timestamp", "timestamptz", "interval", "json", "jsonb", "uuid",
	"int4[]", "int8[]", "text[]", "varchar[]", "int2vector",
}

func nullOf(oid types.OID) string {
	if oid == types.Unknown {
		return "NULL"
	}
	return "NULL::" + types.Of(oid).String()
}

// describe returns the type that Postgres gives an expression, or its error.
func (o *oracle) describe(expression string) string {
	statement, err := o.postgres.PgConn().Prepare(o.ctx, "", "SELECT "+expression, nil)
	if failed := new(pgconn.PgError); errors.As(err, &failed) {
		return failed.Code + " " + failed.Message + " " + failed.Hint
	}
	return types.OID(statement.Fields[0].DataTypeOID).String()
}

func describeError(err error) string {
	known := pgerr.From(err)
	return string(known.Code) + " " + known.Message + " " + known.Hint
}

// isInternal reports a function that only Postgres itself can call.
func isInternal(f *Func) bool {
	return slices.ContainsFunc(append(slices.Clone(f.Params), f.Result), func(oid types.OID) bool {
		return oid == typeNamed("internal") || oid == typeNamed("cstring")
	})
}

// TestResolutionMatchesPostgres calls every name with a signature's types, some of them replaced at random.
func TestResolutionMatchesPostgres(t *testing.T) {
	o := newOracle(t)
	random := rand.New(rand.NewPCG(3, 4))
	for _, f := range builtins().all {
		if f.OID >= firstExtraOID || f.Kind == OrderedSet || f.Kind == Window || len(f.Params) == 0 || isInternal(f) {
			continue
		}
		for round := range 6 {
			if round > 0 && f.form == nil && !f.Operator {
				break
			}
			args, sqls := slices.Clone(f.Params), make([]string, len(f.Params))
			for i, param := range args {
				if !param.Info().Supported || param == types.Void || random.IntN(3) > 0 {
					args[i] = typeNamed(argumentTypes[random.IntN(len(argumentTypes))])
				}
				sqls[i] = nullOf(args[i])
			}
			expression := strings.TrimPrefix(postgresCall(&Match{Func: f}, sqls), "pg_catalog.")
			m, err := request{name: f.Name, args: args, operator: f.Operator}.choose()
			if err == nil && (m.Func.Kind == OrderedSet || m.Func.Kind == Window || !m.Result.Info().Supported) {
				continue
			}
			var got string
			if err != nil {
				got = describeError(err)
			} else {
				got = m.Result.String()
			}
			if want := o.describe(expression); got != want {
				t.Errorf("%s: got %s, want %s", expression, got, want)
			}
		}
	}
}

func TestCastsAndCommonTypesResolveAsInPostgres(t *testing.T) {
	o := newOracle(t)
	for _, pair := range product([][]string{argumentTypes[2:], argumentTypes[3:]}, 1000) {
		a, b := typeNamed(pair[0]), typeNamed(pair[1])
		cast := nullOf(a) + "::" + types.Of(b).String()
		if got, want := CanCast(a, b, Explicit), o.describe(cast) == b.String(); got != want {
			t.Errorf("%s: CanCast is %t", cast, got)
		}
		common, _, err := CommonOID("COALESCE", []types.OID{a, b})
		got := common.String()
		if err != nil {
			got = describeError(err)
		}
		expression := "coalesce(" + nullOf(a) + ", " + nullOf(b) + ")"
		if want := o.describe(expression); got != want {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		name     string
		args     []types.OID
		variadic bool
		want     pgerr.Code
	}{
		{"pg_read_file", []types.OID{types.Text}, false, pgerr.FeatureNotSupported},
		{"read_text", []types.OID{types.Text}, false, pgerr.UndefinedFunction},
		{"+", []types.OID{types.Int4, types.Int4}, false, pgerr.UndefinedFunction},
		{"num_nulls", []types.OID{types.Int4}, true, pgerr.DatatypeMismatch},
		{"num_nulls", slices.Repeat([]types.OID{types.Int4}, maxArgs+1), false, pgerr.TooManyArguments},
	} {
		if _, err := Resolve(c.name, c.args, c.variadic); !pgerr.Is(err, c.want) {
			t.Errorf("%s: got %v, want %s", c.name, err, c.want)
		}
	}
}

func TestNamedArgumentsAndDefaults(t *testing.T) {
	r := newRig(t)
	values := map[string]Arg{"mean": r.literal("float8", "7"), "stddev": r.literal("float8", "0")}
	for names, want := range map[string]string{"stddev": "0", "stddev mean": "7", "mean stddev": "7"} {
		var call Call
		for name := range strings.FieldsSeq(names) {
			call.Args = append(call.Args, values[name])
		}
		m := must(ResolveNamed("random_normal", slices.Repeat([]types.OID{types.Float8}, len(call.Args)), strings.Fields(names), false))
		if got := must(r.value(must(r.render(m, call)), "")); got != want {
			t.Errorf("with %s: got %s, want %s", names, got, want)
		}
	}
	_, err := ResolveNamed("random_normal", []types.OID{types.Float8, types.Float8}, []string{"mean"}, false)
	if want := "function random_normal(double precision, mean => double precision) does not exist"; fmt.Sprint(err) != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

package funcs

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/lakegate/lakegate/engine"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/testenv"
	"github.com/lakegate/lakegate/internal/types"
)

// outcome is what a query gave: the text of its values, or an error.
type outcome struct {
	Values        []string
	Code, Message string
}

func failure(err error) outcome {
	return outcome{Code: string(pgerr.From(err).Code), Message: engine.Reason(err)}
}

func (o outcome) String() string {
	if o.Code != "" {
		return "error " + o.Code + " " + o.Message
	}
	return fmt.Sprintf("%q", o.Values)
}

// oracle compares the engine with a real PostgreSQL.
type oracle struct {
	*rig
	postgres    *pgx.Conn
	samples     *sampleFile
	differences []*regexp.Regexp
}

const oracleSetUp = `
SET TimeZone = '` + testZone + `';
CREATE FUNCTION show(value anyelement) RETURNS text LANGUAGE sql
  AS $$ SELECT CASE WHEN num_nulls(value) = 1 THEN '` + nullText + `' ELSE format('%s', value) END $$;
CREATE FUNCTION attempt(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE result text[];
BEGIN
  EXECUTE 'SELECT ARRAY(' || query || ')' INTO result;
  RETURN json_build_object('Values', result);
EXCEPTION WHEN OTHERS THEN
  RETURN json_build_object('Code', SQLSTATE, 'Message', SQLERRM);
END $$`

func newOracle(t *testing.T) *oracle {
	t.Helper()
	o := &oracle{rig: newRig(t), postgres: must(pgx.Connect(t.Context(), testenv.Postgres(t))), samples: loadSamples(t)}
	t.Cleanup(func() { _ = o.postgres.Close(t.Context()) })
	must(o.postgres.Exec(t.Context(), oracleSetUp))
	for pattern := range o.samples.Differences {
		o.differences = append(o.differences, regexp.MustCompile(pattern))
	}
	return o
}

// ask runs queries of one text column in Postgres.
func (o *oracle) ask(queries []string) []outcome {
	rows := must(o.postgres.Query(o.ctx, "SELECT attempt(query) FROM unnest($1::text[]) query", queries))
	return must(pgx.CollectRows(rows, func(row pgx.CollectableRow) (answer outcome, err error) {
		return answer, json.Unmarshal(row.RawValues()[0], &answer)
	}))
}

// checker reports the first few mismatches of one test.
type checker struct {
	*oracle
	t *testing.T
	// rounded allows for floats that were summed in another order, and for the few digits that Postgres gives a variance.
	rounded  bool
	reported int
}

func (c *checker) check(what string, result types.Type, got, want outcome) {
	c.t.Helper()
	if c.agree(result, got, want) {
		return
	}
	report := fmt.Sprintf("%s: got %s, want %s", what, got, want)
	for _, known := range c.differences {
		if known.MatchString(report) {
			return
		}
	}
	if c.reported++; c.reported <= 3 {
		c.t.Error(report)
	}
}

func (c *checker) agree(result types.Type, got, want outcome) bool {
	if want.Code == "" && got.Code != "" && scalarOf(result.OID) == types.Numeric {
		return exceedsNumeric(result, strings.Join(want.Values, ","))
	}
	if got.Code != want.Code || len(got.Values) != len(want.Values) {
		return false
	}
	for i := range got.Values {
		if !c.sameValue(result, got.Values[i], want.Values[i]) {
			return false
		}
	}
	return true
}

var number = regexp.MustCompile(`NaN|Infinity|(\d+)(\.\d+)?(e[-+]\d+)?`)

// exceedsNumeric reports a value of Postgres that takes more than 38 digits at the result's scale.
func exceedsNumeric(result types.Type, text string) bool {
	for _, parts := range number.FindAllStringSubmatch(text, -1) {
		if parts[1] == "" || len(strings.TrimLeft(parts[1], "0"))+result.Scale > types.MaxDigits {
			return true
		}
	}
	return false
}

func (c *checker) sameValue(t types.Type, got, want string) bool {
	if got == want {
		return true
	}
	if number.ReplaceAllString(strings.ReplaceAll(got, "-", ""), "0") != number.ReplaceAllString(strings.ReplaceAll(want, "-", ""), "0") {
		return false
	}
	gots, wants := strings.Split(strings.Trim(got, "{}"), ","), strings.Split(strings.Trim(want, "{}"), ",")
	for i := range gots {
		switch {
		case gots[i] == wants[i]:
		case scalarOf(t.OID) == types.Numeric && t.Trim && c.sameDigits(gots[i], wants[i], t.Scale):
		case isFloat(scalarOf(t.OID)) && c.rounded && nearFloats(gots[i], wants[i]):
		default:
			return false
		}
	}
	return true
}

// sameDigits compares a numeric of free scale with Postgres's, to the places that both have. Postgres
// rounds to about 16 significant digits, so a shorter number is taken to be exact unless it is an aggregate.
func (c *checker) sameDigits(got, want string, scale int) bool {
	a, isNumber := new(big.Rat).SetString(got)
	b, alsoNumber := new(big.Rat).SetString(want)
	if _, fraction, _ := strings.Cut(want, "."); len(want) > 16 || c.rounded {
		scale = min(scale, len(fraction))
	}
	unit := new(big.Rat).SetFrac(big.NewInt(51), &bigPowersOfTen[scale+2])
	return isNumber && alsoNumber && a.Abs(a.Sub(a, b)).Cmp(unit) <= 0
}

func nearFloats(got, want string) bool {
	a, _ := strconv.ParseFloat(got, 64)
	b, _ := strconv.ParseFloat(want, 64)
	return math.Abs(a-b) <= 1e-6*math.Max(math.Abs(a), 1e-3) && !math.IsInf(a, 0)
}

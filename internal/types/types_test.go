package types_test

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"go.yaml.in/yaml/v3"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/testenv"
	"github.com/lakegate/lakegate/internal/types"
)

const testZone = "America/New_York"

var style = &types.Style{Zone: must(types.LoadZone(testZone)), ExtraFloatDigits: 1}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// inputs is testdata/inputs.yaml.
type inputs struct {
	Same    map[string][]string
	Refused map[pgerr.Code]map[string][]string
}

func loadInputs(t testing.TB) (file inputs) {
	if err := yaml.Unmarshal(must(os.ReadFile("testdata/inputs.yaml")), &file); err != nil {
		t.Fatal(err)
	}
	return file
}

// declared reads a name such as numeric(5,2)[].
func declared(name string) types.Type {
	name, isArray := strings.CutSuffix(name, "[]")
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("(,)", r) })
	var modifiers []int32
	for _, word := range words[1:] {
		modifiers = append(modifiers, int32(must(strconv.Atoi(word))))
	}
	oid := types.ByName(words[0]).OID
	if isArray {
		oid = oid.Array()
	}
	return must(types.Declare(oid, modifiers))
}

// outcome is a value in both formats, or a SQLSTATE.
type outcome struct{ text, binary, code string }

func outcomeOf(t types.Type, v types.Value, err error) outcome {
	if err != nil {
		return outcome{code: string(pgerr.From(err).Code)}
	}
	return outcome{text: string(types.AppendText(nil, t, v, style)), binary: string(types.AppendBinary(nil, t, v))}
}

// store has Postgres assign a parameter to the column of table t.
func store(t *testing.T, conn *pgconn.PgConn, input string, format int16) outcome {
	result := conn.ExecParams(t.Context(), "INSERT INTO t VALUES ($1) RETURNING v, v", [][]byte{append([]byte{}, input...)}, nil, []int16{format}, []int16{0, 1}).Read()
	if result.Err != nil {
		return outcome{code: result.Err.(*pgconn.PgError).Code} //nolint:errorlint // pgconn does not wrap it
	}
	return outcome{text: string(result.Rows[0][0]), binary: string(result.Rows[0][1])}
}

// TestInputMatchesPostgres reads each text, then its binary form, and then that form cut short and lengthened.
func TestInputMatchesPostgres(t *testing.T) {
	conn := must(pgconn.Connect(t.Context(), testenv.Postgres(t)))
	defer func() { _ = conn.Close(t.Context()) }()
	for name, texts := range loadInputs(t).Same {
		t.Run(name, func(t *testing.T) {
			typ := declared(name)
			must(conn.Exec(t.Context(), fmt.Sprintf("SET TimeZone = '%s'; DISCARD TEMP; CREATE TEMP TABLE t (v %s)", testZone, typ)).ReadAll())
			for _, text := range texts {
				want := store(t, conn, text, 0)
				v, err := types.Parse(typ, text, style)
				if got := outcomeOf(typ, v, err); got != want {
					t.Errorf("%q: got %q, want %q", text, got, want)
				}
				if want.binary == "" {
					continue
				}
				for _, data := range []string{want.binary, want.binary[:len(want.binary)-1], want.binary + "1"} {
					v, err := types.ParseBinary(typ, []byte(data), style)
					got, want := outcomeOf(typ, v, err), store(t, conn, data, 1)
					if got != want {
						t.Errorf("binary %q: got %q, want %q", data, got, want)
					}
				}
			}
		})
	}
}

func TestValuesBeyondTheLimitsAreRefused(t *testing.T) {
	for code, byType := range loadInputs(t).Refused {
		for name, texts := range byType {
			for _, text := range texts {
				if _, err := types.Parse(declared(name), text, style); !pgerr.Is(err, code) {
					t.Errorf("%s %q: got %v, want %s", name, text, err, code)
				}
			}
		}
	}
}

// fuzzReader checks that a reader of any type gives a clear error, or a value that survives both formats.
func fuzzReader(f *testing.F, seed func(types.Type, string) []byte, read func(types.Type, []byte) (types.Value, error)) {
	same := loadInputs(f).Same
	var all []types.Type
	for i, name := range slices.Sorted(maps.Keys(same)) {
		all = append(all, declared(name))
		for _, text := range same[name] {
			f.Add(uint8(i), seed(all[i], text))
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, input []byte) {
		typ := all[int(which)%len(all)]
		v, err := read(typ, input)
		want := outcomeOf(typ, v, err)
		if want.code == string(pgerr.InternalError) {
			t.Fatalf("%s: the error has no SQLSTATE: %v", typ, err)
		}
		if err != nil {
			return
		}
		if v, err = types.Parse(typ, want.text, style); outcomeOf(typ, v, err).text != want.text {
			t.Errorf("%s: %q reads back as %v, %v", typ, want.text, v, err)
		}
		if v, err = types.ParseBinary(typ, []byte(want.binary), style); outcomeOf(typ, v, err) != want {
			t.Errorf("%s: %q reads back in binary as %v, %v", typ, want.text, v, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	fuzzReader(f,
		func(_ types.Type, text string) []byte { return []byte(text) },
		func(t types.Type, input []byte) (types.Value, error) { return types.Parse(t, string(input), style) })
}

func FuzzParseBinary(f *testing.F) {
	fuzzReader(f, func(t types.Type, text string) []byte {
		v, err := types.Parse(t, text, style)
		return []byte(outcomeOf(t, v, err).binary)
	}, func(t types.Type, input []byte) (types.Value, error) { return types.ParseBinary(t, input, style) })
}

func FuzzLoadZone(f *testing.F) {
	for _, name := range []string{"europe/berlin", "<+05>-05:30", "-3.5", "EST5EDT", "../etc/passwd"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		zone, err := types.LoadZone(name)
		if err != nil {
			return
		}
		at := func(s *types.Style) []byte {
			return types.AppendText(nil, types.Of(types.TimestampTZ), types.Instant(0), s)
		}
		again, err := types.LoadZone(zone.String())
		if err != nil || !bytes.Equal(at(&types.Style{Zone: zone}), at(&types.Style{Zone: again})) {
			t.Errorf("%q is named %q, which loads as %v, %v", name, zone, again, err)
		}
	})
}

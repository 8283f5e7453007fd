package funcs

import (
	"reflect"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/funcs/jsonop"
	"github.com/lakegate/lakegate/rewrite/funcs/jsonpath"
	"github.com/lakegate/lakegate/rewrite/funcs/pattern"
	"github.com/lakegate/lakegate/rewrite/funcs/picture"
	"github.com/lakegate/lakegate/rewrite/funcs/text"
)

// fuzzPairs runs a target on two texts. The target hands each result to check, which wants valid text or a clear error.
func fuzzPairs(f *testing.F, seeds [][2]string, target func(t *testing.T, a, b string, check func(any, error))) {
	for _, seed := range seeds {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		if types.CheckText(a) != nil || types.CheckText(b) != nil {
			t.Skip()
		}
		target(t, a, b, func(result any, err error) {
			if err != nil && pgerr.From(err).Code == pgerr.InternalError {
				t.Errorf("the error has no SQLSTATE: %v", err)
			}
			if s, isText := result.(string); isText && err == nil && !utf8.ValidString(s) {
				t.Errorf("%q is not UTF-8", s)
			}
		})
	})
}

func FuzzPatterns(f *testing.F) {
	seeds := [][2]string{{"héllo", `(l+)(?:o|\d{1,2})$`}, {"a_b", `%\_[[:alpha:]-]`}, {"#", `#"a#"%`}, {"aab", `\m(a)\1(?<!b)(?=.)`}}
	fuzzPairs(f, seeds, func(_ *testing.T, input, expression string, check func(any, error)) {
		check(pattern.Like(input, expression))
		check(pattern.LikeEscape(expression, input))
		check(pattern.Similar(expression, "#"))
		re, err := pattern.Compile(expression, "")
		if check(nil, err); err == nil {
			check(re.Replace(input, input, 0, 0, 1<<20))
			check(re.Split(input))
		}
	})
}

func FuzzFormatAndDecode(f *testing.F) {
	fuzzPairs(f, [][2]string{{"%1$-5I %L %%", "é"}, {"YQ==", ""}, {`a\001\\`, ""}}, func(_ *testing.T, a, b string, check func(any, error)) {
		check(text.Format(a, []types.Value{b, nil}))
		check(text.Unistr(a))
		for _, format := range []string{"hex", "base64", "escape"} {
			check(text.Decode(a, format))
		}
	})
}

func FuzzPictures(f *testing.F) {
	seeds := [][2]string{{"5th March 44 BC -05", `FMDDth Month Y,YYY B.C. TZH`}, {"2020-53-7", `IYYY"-"IW-ID`}, {"", "FMS0,999.90V"}, {"", "9.9EEEE"}}
	fuzzPairs(f, seeds, func(_ *testing.T, input, template string, check func(any, error)) {
		check(picture.Time(time.Unix(int64(len(input))*1e9, 0).UTC(), true, template), nil)
		check(picture.Span(types.Span{Months: -14, Days: 3, Micros: -1e10}, template))
		check(picture.Instant(input, template, time.UTC))
		check(picture.ReadNumber(input, template))
		for _, number := range []types.Value{int64(0), int64(-12), 1e20, float32(0.25), types.Decimal{Lo: 999, Scale: 3}} {
			check(picture.Number(number, template))
		}
	})
}

// FuzzJSONScanner holds the scanner to the parser. Other lake clients may store any text as JSON, so it must also survive that.
func FuzzJSONScanner(f *testing.F) {
	seeds := [][2]string{{` {"a" : [1, "]\"", {}], "\u0061":null } `, "a"}, {`[[], -1.50e1,true]`, "-1"}, {`{"a`, ""}, {`[}"`, "0"}}
	fuzzPairs(f, seeds, func(t *testing.T, doc, step string, check func(any, error)) {
		path := []types.Value{step, step}
		check(jsonop.Text(jsonop.Path(doc, path)))
		check(jsonop.StripNulls(doc))
		node, err := types.ParseJSON(doc)
		if err != nil {
			return
		}
		count := 0
		for _, value := range jsonop.Items(doc) {
			if value != node.Items[count].Raw {
				t.Errorf("item %d is %q, want %q", count, value, node.Items[count].Raw)
			}
			count++
		}
		normal := string(node.AppendJSONB(nil))
		if count != len(node.Items) || jsonop.KindOf(doc) != node.Kind || !jsonop.Contains(normal, normal) {
			t.Errorf("%q is misread", doc)
		}
		check(jsonop.At(normal, path, jsonop.Put, normal))
	})
}

// FuzzJSONPath also requires that the stored form of a path reads back as itself.
func FuzzJSONPath(f *testing.F) {
	seeds := [][2]string{
		{`{"a": [1, "2024-01-01"]}`, `strict $.**{1 to last} ? (!(@.datetime() < 1) || exists(@[last, 0 to 1])).keyvalue()`},
		{`[0.5, "x"]`, `(-$[0] * 0x1F).abs() / .5e1 % $"\u00e9" /* */`}, {`"a"`, `($ like_regex "A" flag "i").type().decimal(2,1)`},
	}
	fuzzPairs(f, seeds, func(t *testing.T, doc, text string, check func(any, error)) {
		path, err := types.ParsePath(text)
		if check(nil, err); err != nil {
			return
		}
		if again, err := types.ParsePath(path.String()); err != nil || !reflect.DeepEqual(again, path) {
			t.Errorf("%q is stored as %q, which reads differently: %v", text, path, err)
		}
		if run, err := (jsonpath.Query{Document: doc, Path: text}).Prepare(t.Context()); err == nil {
			check(run.Items())
		}
	})
}

package types

import (
	"reflect"
	"testing"
)

func FuzzRecordText(f *testing.F) {
	for _, seed := range []string{`(a,"b ""c""")`, `(,)`, ` (\,,"") `, `(a`, `("`, `(a\`} {
		f.Add(seed)
	}
	pair := RecordOf([]Field{{"a", Of(Text)}, {"b", Of(Text)}})
	f.Fuzz(func(t *testing.T, text string) {
		value, err := Parse(pair, text, nil)
		if err != nil {
			return
		}
		printed := string(AppendText(nil, pair, value, nil))
		if again, err := Parse(pair, printed, nil); err != nil || !reflect.DeepEqual(again, value) {
			t.Errorf("%q prints as %q, which reads as %q, %v", text, printed, again, err)
		}
	})
}

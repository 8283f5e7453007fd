package types

import (
	"math"
	"reflect"
	"testing"
)

func FuzzPack(f *testing.F) {
	f.Add(int64(math.MinInt64), -0.5, "é\x00")
	f.Add(int64(0), math.Inf(1), "")
	f.Fuzz(func(t *testing.T, n int64, x float64, text string) {
		if math.IsNaN(x) {
			t.Skip("NaN equals nothing")
		}
		values := []Value{
			nil, true, false, n, float32(x), x, Decimal{Lo: uint64(n), Hi: ^n, Scale: 3}, text, []byte(text), Days(n), Clock(n), Micros(n), Instant(n),
			Span{Months: int32(n), Days: -1, Micros: n}, [16]byte{15: byte(n)}, []Value{[]Value{}, nil, text},
		}
		packed := Packed(Pack(nil, values))
		if got := packed.Next(); !reflect.DeepEqual(got, Value(values)) || len(packed) > 0 {
			t.Errorf("got %#v with %d bytes left, want %#v", got, len(packed), values)
		}
	})
}

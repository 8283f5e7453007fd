package funcs

import (
	"math/big"
	"math/rand/v2"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

const checkDivisor = "CASE WHEN $2 = 0 AND $1 IS NOT NULL THEN $raise(22012, 'division by zero') "

func init() {
	renderers["integer_divide"] = integerDivision("$1 // $2", checkDivisor+"ELSE $1 // $2 END")
	// DuckDB takes the least integer modulo -1 for an overflow.
	renderers["integer_modulo"] = integerDivision("$1 % $2", checkDivisor+"WHEN $2 = -1 THEN $1 % 1 ELSE $1 % $2 END")
	Register("integer_gcd", onBigIntegers(greatestDivisor))
	Register("integer_lcm", onBigIntegers(leastMultiple))
	Register("integer_shift", total(Fn2(shiftInteger)))
	Register("random_between", Fn2(randomBetween))
}

func integerDivision(plain, checked string) renderer {
	return renderer{render: func(m *Match, call *Call) (string, error) {
		if divisor, _ := call.Args[1].Value.(int64); call.Args[1].Const && divisor != 0 && divisor != -1 {
			return m.expand(call, plain)
		}
		return m.expand(call, checked)
	}}
}

func greatestDivisor(a, b *big.Int) *big.Int { return new(big.Int).GCD(nil, nil, a, b) }

func leastMultiple(a, b *big.Int) *big.Int {
	product := new(big.Int).Mul(a, b)
	if product.Sign() == 0 {
		return product
	}
	return product.Quo(product.Abs(product), greatestDivisor(a, b))
}

func onBigIntegers(f func(a, b *big.Int) *big.Int) Impl {
	return Fn2(func(s *Site, a, b int64) (types.Value, error) {
		n := f(big.NewInt(a), big.NewInt(b))
		if !n.IsInt64() {
			return nil, outOfRange(s.Result.OID)
		}
		return toInteger(n.Int64(), types.Int8, s.Result.OID)
	})
}

// shiftInteger wraps, and takes the count modulo the width of a machine word, as Postgres's C code does.
func shiftInteger(s *Site, n, count int64) (int64, error) {
	count &= 63
	if s.Result.OID != types.Int8 {
		count &= 31
	}
	if s.Name == ">>" {
		return n >> count, nil
	}
	unused := 64 - 8*int64(s.Result.OID.Info().Size)
	return n << count << unused >> unused, nil
}

func randomBetween(_ *Site, low, high int64) (int64, error) {
	if low > high {
		return 0, pgerr.New(pgerr.InvalidParameterValue, "lower bound must be less than or equal to upper bound")
	}
	if choices := uint64(high-low) + 1; choices != 0 {
		return low + int64(rand.Uint64N(choices)), nil
	}
	return int64(rand.Uint64()), nil
}

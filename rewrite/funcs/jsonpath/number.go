package jsonpath

import (
	"math/big"
	"strings"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

// number is a numeric of any size, with the decimal places that it prints.
type number struct {
	*big.Rat
	scale int
}

func numberOf(text string) number {
	_, fraction, _ := strings.Cut(text, ".")
	value, _ := new(big.Rat).SetString(text) // the text is in jsonb's form
	return number{value, len(fraction)}
}

// yield rounds the number, halves away from zero.
func (n number) yield(next sink) error {
	text, err := types.JSONNumberOf(n.FloatString(n.scale))
	if err != nil {
		return err
	}
	return next(scalar(types.JSONNumber, text))
}

func (n number) floor() number {
	return number{new(big.Rat).SetInt(new(big.Int).Div(n.Num(), n.Denom())), 0}
}

func (n number) negated() number { return number{new(big.Rat).Neg(n.Rat), n.scale} }

// leading gives the position and the value of the first digit in base 10,000.
func (n number) leading() (weight int, digit string) {
	const group = 4
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(n.FloatString(n.scale), "-"), ".")
	digits := strings.Repeat("0", (group-len(whole)%group)%group) + whole + fraction + "000"
	first := strings.IndexAny(digits, "123456789")
	if first < 0 {
		return 0, ""
	}
	return (len(whole)-1)/group - first/group, digits[first/group*group:][:group]
}

// quotientScale is Postgres's choice, which gives at least 16 significant digits.
func quotientScale(a, b number) int {
	aWeight, aDigit := a.leading()
	bWeight, bDigit := b.leading()
	if aDigit <= bDigit {
		aWeight--
	}
	return min(max(16-4*(aWeight-bWeight), a.scale, b.scale), 1000)
}

func (r *Run) sign(n *types.PathNode, next sink) error {
	items, err := r.collect(n.Args[0], true)
	for _, it := range items {
		switch {
		case err != nil:
		case !it.is(types.JSONNumber):
			err = pgerr.New(pgerr.JSONNumberNotFound, "operand of unary jsonpath operator %s is not a numeric value", n.Name)
		case n.Name == "-":
			err = next(scalar(types.JSONNumber, types.NegateJSONNumber(it.Text)))
		default:
			err = next(it)
		}
	}
	return err
}

func (r *Run) arithmetic(n *types.PathNode, next sink) (err error) {
	var sides [2][]Item
	for i := range sides {
		if sides[i], err = r.collect(n.Args[i], true); err != nil {
			return err
		}
	}
	for i, side := range sides {
		if len(side) != 1 || !side[0].is(types.JSONNumber) {
			return pgerr.New(pgerr.SingletonJSONItemRequired, "%s operand of jsonpath operator %s is not a single numeric value", [...]string{"left", "right"}[i], n.Name)
		}
	}
	a, b := numberOf(sides[0][0].Text), numberOf(sides[1][0].Text)
	result := number{new(big.Rat), max(a.scale, b.scale)}
	switch {
	case n.Name == "+":
		result.Add(a.Rat, b.Rat)
	case n.Name == "-":
		result.Sub(a.Rat, b.Rat)
	case n.Name == "*":
		result = number{result.Mul(a.Rat, b.Rat), a.scale + b.scale}
	case b.Sign() == 0:
		return pgerr.New(pgerr.DivisionByZero, "division by zero")
	case n.Name == "/":
		result = number{result.Quo(a.Rat, b.Rat), quotientScale(a, b)}
	default:
		result.Quo(a.Rat, b.Rat)
		result.SetInt(new(big.Int).Quo(result.Num(), result.Denom()))
		result.Sub(a.Rat, result.Mul(result.Rat, b.Rat))
	}
	return result.yield(next)
}

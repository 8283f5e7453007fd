package text

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lakegate/lakegate/internal/ident"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

// specifier is what follows a %: position, flags, width or a star with its position, and type.
var specifier = regexp.MustCompile(`^(?s)(?:(\d+)\$)?(-*)(?:(\d+)|(\*)(?:(\d+)(\$?))?)?(.?)`)

// formatter hands out the arguments of format(), each a string or nil.
type formatter struct {
	args []types.Value
	next int
}

func badFormat(message string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.InvalidParameterValue, message, args...)
}

// Format is format(). Each argument is the text of a value, or nil.
func Format(format string, args []types.Value) (string, error) {
	f := &formatter{args: args}
	var out strings.Builder
	for {
		plain, rest, found := strings.Cut(format, "%")
		out.WriteString(plain)
		if !found {
			return out.String(), nil
		}
		if format, found = strings.CutPrefix(rest, "%"); found {
			out.WriteByte('%')
			continue
		}
		spec := specifier.FindStringSubmatch(rest)
		field, err := f.field(spec)
		if err == nil {
			err = CheckSize(int64(out.Len() + len(field)))
		}
		if err != nil {
			return "", err
		}
		out.WriteString(field)
		format = rest[len(spec[0]):]
	}
}

func (f *formatter) field(spec []string) (string, error) {
	position, leftAligned, digits, star, widthPosition, dollar, kind := spec[1], spec[2] != "", spec[3], spec[4], spec[5], spec[6], spec[7]
	const hint = `For a single "%%" use "%%%%".`
	switch {
	case kind == "":
		return "", badFormat("unterminated format() type specifier").WithHint(hint)
	case widthPosition != "" && dollar == "":
		return "", badFormat(`width argument position must be ended by "$"`)
	case !strings.Contains("sIL", kind):
		return "", badFormat(`unrecognized format() type specifier "%s"`, kind).WithHint(hint)
	}
	width, err := number(digits)
	if star != "" {
		width, err = f.width(widthPosition)
	}
	if err != nil {
		return "", err
	}
	arg, err := f.take(position)
	if err != nil {
		return "", err
	}
	text, present := arg.(string)
	switch {
	case kind == "I" && !present:
		return "", pgerr.New(pgerr.NullValueNotAllowed, "null values cannot be formatted as an SQL identifier")
	case kind == "I":
		text = ident.Quote(text)
	case kind == "L" && !present:
		text = "NULL"
	case kind == "L":
		text = QuoteLiteral(text)
	}
	return Pad(text, max(width, -width, int64(utf8.RuneCountInString(text))), " ", !leftAligned && width > 0)
}

func number(digits string) (int64, error) {
	n, err := strconv.ParseInt("0"+digits, 10, 32)
	if err != nil {
		return 0, errNumberRange
	}
	return n, nil
}

var errNumberRange = pgerr.New(pgerr.NumericValueOutOfRange, "number is out of range")

func (f *formatter) width(position string) (int64, error) {
	arg, err := f.take(position)
	if err != nil || arg == nil {
		return 0, err
	}
	width, err := types.Parse(types.Of(types.Int4), arg.(string), nil)
	if err != nil {
		return 0, err
	}
	if width == int64(math.MinInt32) {
		return 0, errNumberRange
	}
	return width.(int64), nil
}

func (f *formatter) take(position string) (types.Value, error) {
	if position != "" {
		n, err := number(position)
		if err != nil {
			return nil, err
		}
		if n == 0 {
			return nil, badFormat("format specifies argument 0, but arguments are numbered from 1")
		}
		f.next = int(n) - 1
	}
	if f.next >= len(f.args) {
		return nil, badFormat("too few arguments for format()")
	}
	f.next++
	return f.args[f.next-1], nil
}

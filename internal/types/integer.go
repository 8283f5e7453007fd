package types

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/pgerr"
)

func errOutOfRange(oid OID, text string) error {
	return pgerr.New(pgerr.NumericValueOutOfRange, `value "%s" is out of range for type %s`, text, oid)
}

// cutBase takes off a prefix such as 0x.
func cutBase(s string) (digits string, base uint64) {
	if len(s) >= 2 && s[0] == '0' {
		switch s[1] | 0x20 {
		case 'x':
			return s[2:], 16
		case 'o':
			return s[2:], 8
		case 'b':
			return s[2:], 2
		}
	}
	return s, 10
}

func parseInt(oid OID, text string) (int64, error) {
	s, negative := cutSign(trimSpace(text))
	s, base := cutBase(s)
	limit := uint64(1) << (8*oid.Info().Size - 1)
	if s == "" || base == 10 && s[0] == '_' {
		return 0, errSyntax(oid, text)
	}
	var n uint64
	for i := range len(s) {
		digit := digitValue(s[i])
		switch {
		case digit >= base:
			if s[i] != '_' || digitValue(at(s, i+1)) >= base {
				return 0, errSyntax(oid, text)
			}
		case n > limit>>4 && n > limit/base: // the first test spares most numbers the division
			return 0, errOutOfRange(oid, text)
		default:
			n = n*base + digit
		}
	}
	if n > limit || n == limit && !negative {
		return 0, errOutOfRange(oid, text)
	}
	if negative {
		n = -n
	}
	return int64(n), nil
}

// parseOID reads C's notation, in which a leading zero means octal. A negative number wraps around.
func parseOID(text string) (int64, error) {
	s := trimSpace(text)
	if unsigned, _ := cutSign(s); strings.ContainsAny(unsigned, "_oO") || at(unsigned, 1)|0x20 == 'b' {
		return 0, errSyntax(ObjectID, text)
	}
	n, err := strconv.ParseInt(s, 0, 64)
	switch {
	case errors.Is(err, strconv.ErrSyntax):
		return 0, errSyntax(ObjectID, text)
	case n < math.MinInt32 || n > math.MaxUint32:
		return 0, errOutOfRange(ObjectID, text)
	}
	return int64(uint32(n)), nil
}

// IsReg reports whether o is one of the supported types, such as regclass, that print an OID as a name.
func (o OID) IsReg() bool {
	return o == RegProc || o == RegProcedure || o == RegClass || o == RegType || o == RegNamespace || o == RegRole
}

func parseObjectName(regType OID, text string, style *Style) (int64, error) {
	switch {
	case text == "-":
		return 0, nil
	case text != "" && skip(text, 0, isDigit) == len(text):
		return parseOID(text)
	case style.objects() == nil:
		return 0, pgerr.Unsupported("a name for a value of type %s in this place", regType)
	}
	object, err := style.Objects.ObjectID(regType, text)
	return int64(object), err
}

func appendObjectName(dst []byte, regType, object OID, style *Style) []byte {
	switch {
	case object == 0:
		return append(dst, '-')
	case style.objects() == nil:
		return AppendInt(dst, int64(object))
	}
	return append(dst, style.Objects.ObjectName(regType, object)...)
}

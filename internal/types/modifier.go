package types

import (
	"fmt"
	"strings"

	"github.com/lakegate/lakegate/internal/pgerr"
)

const (
	modHeader       = 4 // Postgres adds this to a length or a numeric's modifier
	maxStringLength = 10485760
	maxPrecision    = 6 // decimal places of a second
	anyPrecision    = 0xFFFF
)

// The bits of an interval's modifier, as in INTERVAL DAY TO SECOND.
const (
	monthField  = 1 << 1
	yearField   = 1 << 2
	dayField    = 1 << 3
	hourField   = 1 << 10
	minuteField = 1 << 11
	secondField = 1 << 12
	allFields   = 0x7FFF
)

var intervalFieldNames = map[int32]string{
	allFields: "", yearField: " year", monthField: " month", dayField: " day",
	hourField: " hour", minuteField: " minute", secondField: " second",
	yearField | monthField:                           " year to month",
	dayField | hourField:                             " day to hour",
	dayField | hourField | minuteField:               " day to minute",
	dayField | hourField | minuteField | secondField: " day to second",
	hourField | minuteField:                          " hour to minute",
	hourField | minuteField | secondField:            " hour to second",
	minuteField | secondField:                        " minute to second",
}

// Declare applies modifiers as the parser gives them, such as 12 and 2 of numeric(12,2).
func Declare(oid OID, modifiers []int32) (Type, error) {
	if len(modifiers) == 0 {
		return Of(oid), nil
	}
	var mod int32
	var err error
	switch base := oid.scalar(); base {
	case Numeric:
		mod, err = numericMod(modifiers)
	case BPChar:
		mod, err = lengthMod("char", modifiers)
	case Varchar:
		mod, err = lengthMod("varchar", modifiers)
	case Bit, VarBit:
		mod, err = lengthMod(base.Info().Name, modifiers)
		mod -= modHeader
	case Time, TimeTZ, Timestamp, TimestampTZ:
		mod, err = precisionMod(base, modifiers)
	case Interval:
		mod, err = intervalMod(modifiers)
	default:
		info := base.Info()
		if info == nil || !info.Supported {
			return Type{}, pgerr.Unsupported("type %s", oid)
		}
		err = pgerr.New(pgerr.SyntaxError, `type modifier is not allowed for type "%s"`, info.Name)
	}
	if err != nil {
		return Type{}, err
	}
	return WithMod(oid, mod), nil
}

func badModifier(format string, args ...any) error {
	return pgerr.New(pgerr.InvalidParameterValue, format, args...)
}

func numericMod(modifiers []int32) (int32, error) {
	precision, scale := modifiers[0], int32(0)
	if len(modifiers) == 2 {
		scale = modifiers[1]
	}
	switch {
	case len(modifiers) > 2:
		return 0, badModifier("invalid NUMERIC type modifier")
	case precision < 1 || precision > 1000:
		return 0, badModifier("NUMERIC precision %d must be between 1 and 1000", precision)
	case scale < -1000 || scale > 1000:
		return 0, badModifier("NUMERIC scale %d must be between -1000 and 1000", scale)
	case max(precision, scale) > MaxDigits:
		return 0, pgerr.Unsupported("numeric with more than %d digits", MaxDigits)
	case scale < 0:
		return 0, pgerr.Unsupported("numeric with a negative scale")
	}
	return precision<<16 | scale + modHeader, nil
}

func lengthMod(name string, modifiers []int32) (int32, error) {
	switch {
	case len(modifiers) > 1:
		return 0, badModifier("invalid type modifier")
	case modifiers[0] < 1:
		return 0, badModifier("length for type %s must be at least 1", name)
	case modifiers[0] > maxStringLength:
		return 0, badModifier("length for type %s cannot exceed %d", name, maxStringLength)
	}
	return modifiers[0] + modHeader, nil
}

func precisionMod(oid OID, modifiers []int32) (int32, error) {
	if len(modifiers) > 1 {
		return 0, badModifier("invalid type modifier")
	}
	if modifiers[0] < 0 {
		name := map[OID]string{
			Time: "TIME(%d)", TimeTZ: "TIME(%d) WITH TIME ZONE", Timestamp: "TIMESTAMP(%d)", TimestampTZ: "TIMESTAMP(%d) WITH TIME ZONE", Interval: "INTERVAL(%d)",
		}[oid]
		return 0, badModifier(name+" precision must not be negative", modifiers[0])
	}
	return min(modifiers[0], maxPrecision), nil
}

func intervalMod(modifiers []int32) (int32, error) {
	fields := modifiers[0]
	if _, ok := intervalFieldNames[fields]; !ok || len(modifiers) > 2 {
		return 0, badModifier("invalid INTERVAL type modifier")
	}
	switch {
	case len(modifiers) == 2:
		precision, err := precisionMod(Interval, modifiers[1:])
		return fields<<16 | precision, err
	case fields == allFields:
		return -1, nil
	}
	return fields<<16 | anyPrecision, nil
}

// WithMod rebuilds a declared type from its OID and modifier.
func WithMod(oid OID, mod int32) Type {
	if mod < 0 {
		return Of(oid)
	}
	t := Type{OID: oid, Mod: mod}
	if oid.scalar() == Numeric {
		t.Scale = int(mod-modHeader) & 0xFFFF
		t.Digits = max(t.Precision(), t.Scale)
	}
	return t
}

// Length returns the n of char(n) or varchar(n), or -1 if there is no limit.
func (t Type) Length() int {
	if t.Mod < modHeader {
		return -1
	}
	return int(t.Mod - modHeader)
}

// precision returns the p of numeric(p,s).
// Precision is the p of a declared numeric(p,s).
func (t Type) Precision() int { return int(t.Mod-modHeader) >> 16 }

// intervalFields splits an interval's modifier.
func (t Type) intervalFields() (fields, precision int32) {
	if t.Mod < 0 {
		return allFields, anyPrecision
	}
	return t.Mod >> 16, t.Mod & 0xFFFF
}

// String is the name with its modifier, as format_type gives it.
func (t Type) String() string {
	if t.OID.scalar() != t.OID {
		return t.Elem().String() + "[]"
	}
	name := t.OID.String()
	if t.Mod < 0 {
		switch t.OID {
		case BPChar:
			return "bpchar" // "character" would mean a length of 1
		case Bit:
			return `"bit"`
		}
		return name
	}
	switch t.OID {
	case Numeric:
		return fmt.Sprintf("numeric(%d,%d)", t.Precision(), (t.Mod-modHeader)&0xFFFF)
	case BPChar, Varchar:
		if t.Length() > 0 {
			return fmt.Sprintf("%s(%d)", name, t.Length())
		}
	case Bit, VarBit:
		return fmt.Sprintf("%s(%d)", name, t.Mod)
	case Time, TimeTZ, Timestamp, TimestampTZ:
		return strings.Replace(name, " ", fmt.Sprintf("(%d) ", t.Mod), 1)
	case Interval:
		fields, precision := t.intervalFields()
		name += intervalFieldNames[fields]
		if precision != anyPrecision {
			name += fmt.Sprintf("(%d)", precision)
		}
	}
	return name
}

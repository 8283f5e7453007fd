package session

import (
	"strings"

	"github.com/lakegate/lakegate/internal/charset"
	"github.com/lakegate/lakegate/internal/ident"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

const dateStyleSetting = "datestyle"

var (
	dateFormats = map[string]types.DateFormat{"iso": types.ISODates, "sql": types.SQLDates, "postgres": types.PostgresDates, "postgresql": types.PostgresDates, "german": types.GermanDates}
	dateOrders  = map[string]types.DateOrder{
		"mdy": types.MDY, "us": types.MDY, "noneuro": types.MDY, "noneuropean": types.MDY,
		"dmy": types.DMY, "euro": types.DMY, "european": types.DMY, "ymd": types.YMD,
	}
	intervalStyles = map[string]types.IntervalStyle{
		"postgres": types.PostgresIntervals, "postgres_verbose": types.VerboseIntervals, "sql_standard": types.StandardIntervals, "iso_8601": types.ISOIntervals,
	}
)

// style has the settings that the text of values depends on.
func (v *values) style() *types.Style {
	return &types.Style{
		Zone:             v.zone(),
		ExtraFloatDigits: int(v.integer("extra_float_digits")),
		Formats:          types.Formats{DateStyle: v.dateStyle(), Intervals: intervalStyles[v.text("intervalstyle")], EscapeBytea: v.text("bytea_output") == "escape"},
		Encoding:         v.charset(),
	}
}

func (v *values) dateStyle() types.DateStyle {
	return v.byKey[dateStyleSetting].parsed.(types.DateStyle)
}
func (v *values) charset() *charset.Charset {
	return v.byKey["client_encoding"].parsed.(*charset.Charset)
}

// Charset is the client's encoding. The session converts values, and leaves SQL, names and messages to its caller.
func (s *Session) Charset() *charset.Charset { return s.settings.now().charset() }

func encoding(name, text string) (value, error) {
	found, reported, err := charset.Named(text)
	if pgerr.Is(err, pgerr.InvalidParameterValue) {
		err = errInvalidValue(name, text)
	}
	return value{text: reported, parsed: found}, err
}

func dateStyle(name, text string) (value, error) {
	return changeDateStyle(name, text, types.DateStyle{}, types.DateStyle{})
}

// changeDateStyle reads a value of DateStyle. A half that it leaves out stays as in style or, after DEFAULT, is as in reset.
func changeDateStyle(name, text string, style, reset types.DateStyle) (value, error) {
	words, ok := ident.Split(text, ',')
	if !ok {
		return value{}, errInvalidValue(name, text).WithDetail("List syntax is invalid.")
	}
	formats, orders := map[types.DateFormat]bool{}, map[types.DateOrder]bool{}
	for _, word := range words {
		key := strings.ToLower(word)
		if format, ok := dateFormats[key]; ok {
			if formats[format] = true; format == types.GermanDates {
				style.Order = types.DMY
			}
		} else if order, ok := dateOrders[key]; ok {
			orders[order] = true
		} else if key == "default" {
			style = reset
		} else {
			return value{}, errInvalidValue(name, text).WithDetail(`Unrecognized key word: "%s".`, word)
		}
	}
	if len(formats) > 1 || len(orders) > 1 {
		return value{}, errInvalidValue(name, text).WithDetail(`Conflicting "datestyle" specifications.`)
	}
	for format := range formats {
		style.Dates = format
	}
	for order := range orders {
		style.Order = order
	}
	return value{text: style.String(), parsed: style}, nil
}

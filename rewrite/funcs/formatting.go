package funcs

import (
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/funcs/picture"
)

func init() {
	Register("to_char", Fn2(toChar))
	Register("to_number", pure2(picture.ReadNumber))
	Register("to_date", pure2(picture.Date))
	Register("to_timestamp", Fn2(func(s *Site, input, template string) (types.Value, error) {
		return picture.Instant(input, template, s.Env.Style.Zone)
	}))
}

func toChar(s *Site, v types.Value, template string) (types.Value, error) {
	switch v := v.(type) {
	case types.Micros:
		if template != "" && v.Finite() {
			return picture.Time(v.Time(), false, template), nil
		}
	case types.Instant:
		if template != "" && v.Finite() {
			return picture.Time(v.Time().In(s.Env.Style.Zone), true, template), nil
		}
	case types.Span:
		if template != "" {
			return picture.Span(v, template)
		}
	default:
		return picture.Number(v, template)
	}
	return nil, nil
}

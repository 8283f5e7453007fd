package funcs

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/funcs/datetime"
)

func init() {
	renderers["now"] = sessionTime(func(env *Env) types.Instant { return env.Style.Now })
	renderers["statement_timestamp"] = sessionTime(func(env *Env) types.Instant { return env.StatementStart })
	renderers["move"] = renderer{render: renderMove}
	renderers["extract"] = renderer{render: renderExtract, resultType: extractType}
	renderers["date_trunc"] = renderer{render: renderTruncate}

	Register("clock_timestamp", Impl{Row: func(*Site, []types.Value) (types.Value, error) {
		return types.InstantOf(time.Now()), nil
	}})
	Register("move", Impl{Row: move})
	Register("overlaps", Impl{Row: overlaps, SeesNulls: true})
	Register("extract", Fn2(extract))
	Register("subtract_dates", pure2(datetime.SubtractDates))
	Register("date_at", pure2(types.Days.At))
	Register("add_intervals", pure2(datetime.AddSpans))
	Register("subtract_intervals", pure2(datetime.SubtractSpans))
	Register("negate_interval", pure1(datetime.Negate))
	Register("multiply_interval", pure2(datetime.Multiply))
	Register("divide_interval", pure2(datetime.Divide))
	Register("justify_hours", pure1(datetime.JustifyHours))
	Register("justify_days", pure1(datetime.JustifyDays))
	Register("justify_interval", pure1(datetime.Justify))
	Register("truncate_interval", pure2(datetime.TruncateSpan))
	Register("make_date", pure3(datetime.MakeDate))
	Register("make_time", pure3(datetime.MakeTime))
	Register("make_interval", Impl{Row: func(_ *Site, args []types.Value) (types.Value, error) {
		n := func(i int) int64 { return args[i].(int64) }
		return datetime.MakeInterval(12*n(0)+n(1), 7*n(2)+n(3), 60*n(4)+n(5), args[6].(float64))
	}})
	Register("make_timestamp", Impl{Row: func(_ *Site, args []types.Value) (types.Value, error) { return makeTimestamp(args) }})
	Register("make_timestamptz", Impl{Row: makeTimestampInZone})
	Register("from_epoch", pure1(datetime.FromEpoch))
	Register("to_local", inZone(datetime.ToLocal))
	Register("from_local", inZone(datetime.FromLocal))
	Register("to_offset", pure2(func(offset types.Span, t types.Instant) (types.Micros, error) {
		return datetime.Shift[types.Instant, types.Micros](offset, t, 1)
	}))
	Register("from_offset", pure2(func(offset types.Span, t types.Micros) (types.Instant, error) {
		return datetime.Shift[types.Micros, types.Instant](offset, t, -1)
	}))
	registerMoments[types.Micros]("timestamp")
	registerMoments[types.Instant]("timestamptz")
}

// registerMoments adds the functions that both kinds of timestamp have.
func registerMoments[T datetime.Moment](suffix string) {
	Register("subtract_"+suffix, pure2(datetime.Subtract[T]))
	Register("bin_"+suffix, pure3(datetime.Bin[T]))
	Register("age_"+suffix, Fn2(func(s *Site, a, b T) (types.Span, error) { return datetime.Age(a, b, s.zoneFor(a)) }))
	Register("age_today_"+suffix, Fn1(func(s *Site, t T) (types.Span, error) {
		s.Env.Style.Fleet()
		today, _ := s.Env.Style.Now.In(s.Env.Style.Zone).Split()
		midnight, zone := types.Micros(today)*types.MicrosPerDay, s.zoneFor(t)
		return datetime.Age(T(midnight.In(zone)), t, zone)
	}))
	Register("truncate_"+suffix, Impl{Row: func(s *Site, args []types.Value) (types.Value, error) {
		zone, err := s.zoneArg(args, 2, args[1])
		if err != nil {
			return nil, err
		}
		return datetime.Truncate(args[0].(string), args[1].(T), zone)
	}})
}

// zoneFor is the zone in which a value's calendar fields are read.
func (s *Site) zoneFor(v types.Value) *time.Location {
	if _, zoned := v.(types.Instant); zoned {
		return s.Env.Style.Zone
	}
	return time.UTC
}

// zoneArg reads the zone that an optional argument names.
func (s *Site) zoneArg(args []types.Value, i int, v types.Value) (*time.Location, error) {
	if i < len(args) {
		return types.LookupZone(args[i].(string))
	}
	return s.zoneFor(v), nil
}

// inZone converts a timestamp by the zone that a second argument names, or else the session's.
func inZone[From, To datetime.Moment](convert func(From, *time.Location) (To, error)) Impl {
	return Impl{Row: func(s *Site, args []types.Value) (types.Value, error) {
		t := args[0].(From)
		if datetime.Infinite(t) {
			return To(t), nil
		}
		zone, err := s.zoneArg(args, 1, types.Instant(0))
		if err != nil {
			return nil, err
		}
		return convert(t, zone)
	}}
}

func makeTimestamp(args []types.Value) (types.Micros, error) {
	date, err := datetime.MakeDate(args[0].(int64), args[1].(int64), args[2].(int64))
	if err != nil {
		return 0, err
	}
	clock, err := datetime.MakeTime(args[3].(int64), args[4].(int64), args[5].(float64))
	if err != nil {
		return 0, err
	}
	return date.At(clock)
}

// makeTimestampInZone reads a signed number as an offset to the east, unlike AT TIME ZONE.
func makeTimestampInZone(s *Site, args []types.Value) (types.Value, error) {
	local, err := makeTimestamp(args)
	if err != nil {
		return nil, err
	}
	name := args[6].(string)
	if _, err := strconv.Atoi(name[:min(len(name), 1)]); err == nil {
		return nil, pgerr.New(pgerr.InvalidParameterValue, `invalid input syntax for type numeric time zone: "%s"`, name)
	}
	if strings.IndexAny(name, "+-") == 0 {
		epoch, err := types.Parse(s.Result, "1970-01-01 00:00:00"+name, s.Env.Style)
		if err != nil {
			return nil, pgerr.New(pgerr.InvalidParameterValue, `numeric time zone "%s" out of range`, name)
		}
		return types.Instant(local) + epoch.(types.Instant), nil
	}
	zone, err := types.LookupZone(name)
	if err != nil {
		return nil, err
	}
	return datetime.FromLocal(local, zone)
}

func sessionTime(read func(*Env) types.Instant) renderer {
	return renderer{render: func(_ *Match, call *Call) (string, error) {
		return constant(read(call.Env), call.Result).SQL, nil
	}}
}

func sessionIsUTC(env *Env) bool {
	offset, fixed := types.FixedOffset(env.Style.Zone)
	return fixed && offset == 0
}

// moveOperands finds which operand of + or - is the date or time, and which the distance.
func moveOperands(first types.OID) (point, distance int) {
	if first == types.Interval || first == types.Int4 {
		return 1, 0
	}
	return 0, 1
}

// isShort reports a constant distance of at most a few centuries.
func isShort(distance Arg) bool {
	const days = 100_000
	within := func(n, limit int64) bool { return -limit <= n && n <= limit }
	if span, isSpan := known[types.Span](distance); isSpan {
		return within(int64(span.Months), days/30) && within(int64(span.Days), days) && within(span.Micros, days*types.MicrosPerDay)
	}
	n, isConst := known[int64](distance)
	return isConst && within(n, days)
}

// renderMove leaves short moves to DuckDB, whose checks of the calendar's ends are not Postgres's.
func renderMove(m *Match, call *Call) (string, error) {
	general := "@move($1, $2)"
	p, d := moveOperands(call.Args[0].Type.OID)
	point, distance := [...]string{"$1", "$2"}[p], [...]string{"$1", "$2"}[d]
	if !isShort(call.Args[d]) {
		return m.expand(call, general)
	}
	moved := point + " $name " + distance
	if call.Args[p].Type.OID == types.TimestampTZ {
		if span := call.Args[d].Value.(types.Span); !sessionIsUTC(call.Env) && (span.Months != 0 || span.Days != 0) {
			return m.expand(call, general)
		}
		moved = "make_timestamptz(epoch_us(" + utcClock(point) + " $name " + distance + "))"
	}
	if call.Args[p].Type.OID == types.Time {
		return m.expand(call, moved)
	}
	return m.expand(call, whenOrdinary(call.Args[p], point, moved, general))
}

// utcClock reads a finite timestamptz in UTC, far faster than DuckDB's cast.
func utcClock(operand string) string { return "make_timestamp(epoch_us(" + operand + "))" }

// whenOrdinary is a template that uses DuckDB's function for the years 1 to 9999, and Go for the rest.
func whenOrdinary(arg Arg, operand, native, general string) string {
	const firstDay, lastDay = -719162, 2932896
	var low, high types.Value = types.Days(firstDay), types.Days(lastDay)
	switch arg.Type.OID {
	case types.Timestamp:
		low, high = types.Micros(firstDay*types.MicrosPerDay), types.Micros(lastDay*types.MicrosPerDay)
	case types.TimestampTZ:
		low, high = types.Instant(firstDay*types.MicrosPerDay), types.Instant(lastDay*types.MicrosPerDay)
	}
	return "CASE WHEN " + operand + " < " + constant(low, arg.Type).SQL + " OR " + operand + " > " + constant(high, arg.Type).SQL +
		" THEN CAST(" + general + " AS $result) ELSE CAST(" + native + " AS $result) END"
}

func move(s *Site, args []types.Value) (_ types.Value, err error) {
	p, d := moveOperands(s.Args[0].OID)
	if days, isDays := args[d].(int64); isDays {
		if s.Name == "-" {
			days = -days
		}
		return datetime.AddDays(args[p].(types.Days), days)
	}
	span := args[d].(types.Span)
	if clock, isClock := args[p].(types.Clock); isClock {
		if s.Name == "-" {
			span.Micros = -span.Micros
		}
		return datetime.AddToClock(clock, span)
	}
	if s.Name == "-" || s.Name == "date_subtract" {
		if span, err = datetime.Negate(span); err != nil {
			return nil, err
		}
	}
	switch point := args[p].(type) {
	case types.Instant:
		zone, err := s.zoneArg(args, 2, point)
		if err != nil {
			return nil, err
		}
		return datetime.Add(point, span, zone)
	case types.Micros:
		return datetime.Add(point, span, time.UTC)
	}
	midnight, err := args[p].(types.Days).At(0)
	if err != nil {
		return nil, err
	}
	return datetime.Add(midnight, span, time.UTC)
}

// overlaps takes two periods, each as its ends or as a start and a length. A NULL end makes the
// result NULL, unless the other ends decide it.
func overlaps(s *Site, args []types.Value) (_ types.Value, err error) {
	var ends [2][]int64 // those that are known, in order
	for i, v := range args {
		if _, isLength := v.(types.Span); isLength && args[i-1] == nil {
			continue
		} else if isLength {
			if v, err = move(s, args[i-1:i+1]); err != nil {
				return nil, err
			}
		}
		if v != nil {
			ends[i/2] = append(ends[i/2], reflect.ValueOf(v).Int())
			slices.Sort(ends[i/2])
		}
	}
	early, late := ends[0], ends[1]
	if len(early) == 0 || len(late) == 0 {
		return nil, nil
	}
	if late[0] < early[0] {
		early, late = late, early
	}
	if inside := early[0] < late[0] && late[0] < early[len(early)-1]; inside || len(early)+len(late) == len(args) {
		return inside || early[0] == late[0], nil
	}
	return nil, nil
}

// duckUnits names the units that DuckDB reads and truncates to as Postgres does, in ordinary years.
var duckUnits = map[datetime.Unit]string{
	datetime.Minute: "minute", datetime.Hour: "hour", datetime.Day: "day", datetime.Week: "week",
	datetime.Month: "month", datetime.Quarter: "quarter", datetime.Year: "year", datetime.ISOYear: "isoyear",
	datetime.DayOfWeek: "dow", datetime.ISODayOfWeek: "isodow", datetime.DayOfYear: "doy",
}

// nativeUnit returns the first argument's unit and the second as a DuckDB date or timestamp, if DuckDB has that unit.
func nativeUnit(call *Call) (unit datetime.Unit, operand string) {
	name, _ := known[string](call.Args[0])
	unit = datetime.ParseUnit(name)
	switch oid := call.Args[1].Type.OID; {
	case duckUnits[unit] == "":
	case oid == types.Timestamp, oid == types.Date && unit >= datetime.Day:
		return unit, "$2"
	case oid == types.TimestampTZ && sessionIsUTC(call.Env):
		return unit, utcClock("$2")
	}
	return datetime.NoUnit, ""
}

func extractType(m *Match, args []Arg) types.Type {
	name, isConst := known[string](args[0])
	if !isConst || m.Result != types.Numeric {
		return types.Of(m.Result)
	}
	unit, digits := datetime.ParseUnit(name), 10
	if unit == datetime.Epoch {
		digits = 22
	}
	return types.NumericOf(digits, unit.Scale(args[1].Type.OID))
}

func renderExtract(m *Match, call *Call) (string, error) {
	template := "@extract($1, $2)"
	if unit, operand := nativeUnit(call); unit != datetime.NoUnit {
		template = whenOrdinary(call.Args[1], "$2", "date_part('"+duckUnits[unit]+"', "+operand+")", template)
	}
	return m.expand(call, template)
}

func extract(s *Site, unit string, v types.Value) (_ types.Value, err error) {
	if date, isDate := v.(types.Days); isDate && s.Name == "date_part" {
		if v, err = date.At(0); err != nil {
			return nil, err
		}
	}
	if _, isZoned := v.(string); isZoned {
		if v, err = zonedClockOf(v); err != nil {
			return nil, err
		}
	}
	field, err := datetime.Extract(unit, v, s.Env.Style.Zone)
	switch {
	case field == nil:
		return nil, err
	case s.Result.OID == types.Float8:
		return field.Float, nil
	}
	return field.Decimal()
}

func renderTruncate(m *Match, call *Call) (string, error) {
	general := "@truncate_" + call.Result.OID.Info().Name + "($1, $2)"
	unit, operand := nativeUnit(call)
	if unit == datetime.NoUnit || unit > datetime.Year {
		return m.expand(call, general)
	}
	native := "date_trunc('" + duckUnits[unit] + "', " + operand + ")"
	if call.Result.OID == types.TimestampTZ {
		native = "make_timestamptz(epoch_us(" + native + "))"
	}
	return m.expand(call, whenOrdinary(call.Args[1], "$2", native, general))
}

package types

func appendTwoDigits(dst []byte, separator byte, n uint64) []byte {
	return append(dst, separator, digitPairs[2*n], digitPairs[2*n+1])
}

func appendInfinity(dst []byte, negative bool) []byte {
	if negative {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

// appendDay prints a finite date, and returns the era that must end the value.
func appendDay(dst []byte, d Days) (out []byte, era string) {
	year, month, day := d.Date()
	if year <= 0 {
		year, era = 1-year, " BC"
	}
	dst = appendPadded(dst, uint64(year), 4)
	return appendTwoDigits(appendTwoDigits(dst, '-', uint64(month)), '-', uint64(day)), era
}

// AppendDate prints a date in the ISO style.
func AppendDate(dst []byte, d Days) []byte {
	if !d.Finite() {
		return appendInfinity(dst, d < 0)
	}
	dst, era := appendDay(dst, d)
	return append(dst, era...)
}

// AppendClock prints a time of day.
func AppendClock(dst []byte, c Clock) []byte { return appendDuration(dst, uint64(c)) }

func appendDuration(dst []byte, micros uint64) []byte {
	seconds, fraction := micros/MicrosPerSecond, micros%MicrosPerSecond
	dst = appendPadded(dst, seconds/3600, 2)
	dst = appendTwoDigits(appendTwoDigits(dst, ':', seconds/60%60), ':', seconds%60)
	if fraction == 0 {
		return dst
	}
	dst = appendPadded(append(dst, '.'), fraction, maxPrecision)
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

func appendDayAndClock(dst []byte, m Micros) (out []byte, era string) {
	day, clock := m.Split()
	dst, era = appendDay(dst, day)
	return AppendClock(append(dst, ' '), clock), era
}

// AppendTimestamp prints a timestamp in the ISO style.
func AppendTimestamp(dst []byte, m Micros) []byte {
	if !m.Finite() {
		return appendInfinity(dst, m < 0)
	}
	dst, era := appendDayAndClock(dst, m)
	return append(dst, era...)
}

// AppendTimestampTZ prints an instant at an offset, in seconds east of UTC.
func AppendTimestampTZ(dst []byte, i Instant, offset int) []byte {
	if !i.Finite() {
		return appendInfinity(dst, i < 0)
	}
	dst, era := appendDayAndClock(dst, Micros(i)+Micros(offset)*MicrosPerSecond)
	return append(AppendOffset(dst, offset), era...)
}

// AppendOffset prints seconds east of UTC as +05, +05:30 or +05:30:15.
func AppendOffset(dst []byte, offset int) []byte {
	sign, seconds := byte('+'), uint64(offset)
	if offset < 0 {
		sign, seconds = '-', -seconds
	}
	dst = appendPadded(append(dst, sign), seconds/3600, 2)
	if seconds%3600 != 0 {
		dst = appendTwoDigits(dst, ':', seconds/60%60)
	}
	if seconds%60 != 0 {
		dst = appendTwoDigits(dst, ':', seconds%60)
	}
	return dst
}

// AppendInterval prints an interval in the postgres style.
func AppendInterval(dst []byte, s Span) []byte {
	start, afterNegative := len(dst), false
	begin := func(negative bool) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if negative {
			dst = append(dst, '-')
		} else if afterNegative {
			dst = append(dst, '+')
		}
		afterNegative = negative
	}
	units := [...]string{" year", " mon", " day"}
	for i, count := range [...]int64{int64(s.Months / 12), int64(s.Months % 12), int64(s.Days)} {
		if count == 0 {
			continue
		}
		begin(count < 0)
		dst = append(AppendInt(dst, max(count, -count)), units[i]...)
		if count != 1 {
			dst = append(dst, 's')
		}
	}
	if s.Micros == 0 && len(dst) > start {
		return dst
	}
	begin(s.Micros < 0)
	return appendDuration(dst, uint64(max(s.Micros, -s.Micros)))
}

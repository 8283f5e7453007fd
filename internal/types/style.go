package types

import (
	"sync/atomic"
	"time"

	"github.com/lakegate/lakegate/internal/charset"
)

// Style holds the session settings that text input and output depend on. A nil
// Style stands for Postgres's defaults in UTC.
type Style struct {
	Zone *time.Location // its String is the TimeZone setting
	// ExtraFloatDigits is the extra_float_digits setting.
	ExtraFloatDigits int
	Formats          Formats
	// Encoding is the client's. Only ParseBinary and AppendForClient apply it.
	Encoding *charset.Charset
	// Now is the transaction's start, for input such as 'now' and 'today'.
	Now Instant
	// Fleeting, if set, is raised by whatever computes a value from state that does not last, such as Now.
	Fleeting *atomic.Bool
	// Objects gives the reg* types their names.
	Objects ObjectNames
	// Enums gives nil for an enum that is missing or hidden.
	Enums func(OID) *Enum
	// Composites finds a composite type or an array of one, or returns the zero Type.
	Composites func(OID) Type
}

// ObjectNames translates between the values of a reg* type and their text.
type ObjectNames interface {
	ObjectName(regType OID, object OID) string
	ObjectID(regType OID, name string) (OID, error)
}

// Location returns the zone, which is UTC if none is set.
func (s *Style) Location() *time.Location {
	if s == nil || s.Zone == nil {
		return time.UTC
	}
	return s.Zone
}

// FloatDigits returns the extra_float_digits setting.
func (s *Style) FloatDigits() int {
	if s == nil {
		return 1
	}
	return s.ExtraFloatDigits
}

// Charset returns the client's encoding.
func (s *Style) Charset() *charset.Charset {
	if s == nil {
		return nil
	}
	return s.Encoding
}

// WithFormats returns a copy that has other formats. With the zero Formats, text means the same to every session.
func (s *Style) WithFormats(formats Formats) *Style {
	if s.formats() == formats {
		return s
	}
	changed := Style{ExtraFloatDigits: s.FloatDigits()}
	if s != nil {
		changed = *s
	}
	changed.Formats = formats
	return &changed
}

// ForJSON returns the style with ISO dates, which JSON has whatever DateStyle is.
func (s *Style) ForJSON() *Style {
	formats := s.formats()
	formats.Dates = ISODates
	return s.WithFormats(formats)
}

// IsPlain reports whether the formats and the encoding are the defaults, for which there are faster ways.
func (s *Style) IsPlain() bool { return s.formats() == Formats{} && s.Charset() == nil }

func (s *Style) formats() Formats {
	if s == nil {
		return Formats{}
	}
	return s.Formats
}

// Fleet raises Fleeting.
func (s *Style) Fleet() {
	if s != nil && s.Fleeting != nil {
		s.Fleeting.Store(true)
	}
}

func (s *Style) now() Instant {
	s.Fleet()
	if s == nil || s.Now == 0 {
		return InstantOf(time.Now())
	}
	return s.Now
}

func (s *Style) objects() ObjectNames {
	if s == nil {
		return nil
	}
	return s.Objects
}

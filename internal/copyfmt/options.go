// Package copyfmt reads and writes COPY's text, CSV and binary formats.
package copyfmt

import (
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/charset"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

// Option is one entry of a COPY statement's option list.
type Option struct {
	Name     string
	Value    string // "" if HasValue is false; "*" for a star
	HasValue bool
	Columns  []string // for the force_* options
	Location int32
}

// Options is a checked option list.
type Options struct {
	columns                  []string
	csv, binary              bool
	header, matchHeader      bool
	delimiter, quote, escape byte
	null                     string
	encoding                 *charset.Charset
	hasEncoding              bool

	forceQuote, forceNotNull, forceNull []bool // by column

	// ignoresErrors skips the rows with a value that its type does not take.
	ignoresErrors, verbose bool
	skipped                skippedRows

	// special marks the bytes that output must escape or quote.
	special [256]bool
}

// Style returns the session's style with the encoding that the options name, if any. Binary data is always in the client's.
func (o *Options) Style(session *types.Style) *types.Style {
	if !o.hasEncoding || o.binary {
		return session
	}
	style := *session
	style.Encoding = o.encoding
	return &style
}

// optionSet holds options by name.
type optionSet map[string]Option

func (s optionSet) text(name, fallback string) string {
	if option, ok := s[name]; ok {
		return option.Value
	}
	return fallback
}

// NewOptions checks the options as Postgres does, for a COPY of these columns in or out.
func NewOptions(list []Option, columns []string, in bool) (*Options, error) {
	o := &Options{columns: columns}
	given := optionSet{}
	for _, option := range list {
		if _, repeated := given[option.Name]; repeated {
			return nil, pgerr.New(pgerr.SyntaxError, "conflicting or redundant options").At(option.Location)
		}
		given[option.Name] = option
		if err := o.take(option, in); err != nil {
			return nil, err
		}
	}
	if err := o.setCharacters(given); err != nil {
		return nil, err
	}
	var err error
	if o.forceQuote, err = o.forced(given, "force_quote", !in, in); err != nil {
		return nil, err
	}
	if o.forceNotNull, err = o.forced(given, "force_not_null", in, in); err != nil {
		return nil, err
	}
	if o.forceNull, err = o.forced(given, "force_null", in, in); err != nil {
		return nil, err
	}
	o.markSpecial()
	return o, nil
}

func invalid(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.InvalidParameterValue, format, args...)
}

func errDirection(name string, in bool) *pgerr.Error {
	direction := "TO"
	if in {
		direction = "FROM"
	}
	return invalid("COPY %s cannot be used with COPY %s", strings.ToUpper(name), direction)
}

func errNeedsCSV(name string) error {
	return pgerr.New(pgerr.FeatureNotSupported, "COPY %s requires CSV mode", strings.ToUpper(name))
}

// Boolean reads the option as Postgres reads a switch, which is on if it has no value.
func (option Option) Boolean() (value, ok bool) {
	switch strings.ToLower(option.Value) {
	case "true", "on", "1":
		return true, true
	case "false", "off", "0":
		return false, true
	}
	return !option.HasValue, !option.HasValue
}

// take checks what can be checked of one option alone.
func (o *Options) take(option Option, in bool) error {
	switch option.Name {
	case "header":
		return o.takeHeader(option, in)
	case "freeze": // a lake's rows need no freezing
		freeze, ok := option.Boolean()
		if !ok {
			return pgerr.New(pgerr.SyntaxError, "freeze requires a Boolean value")
		}
		if freeze && !in {
			return errDirection(option.Name, in)
		}
		return nil
	case "force_quote", "force_not_null", "force_null":
		if option.Value != "*" && len(option.Columns) == 0 {
			return invalid(`argument to option "%s" must be a list of column names`, option.Name).At(option.Location)
		}
		return nil
	case "format", "delimiter", "null", "quote", "escape", "encoding", "default", "on_error", "log_verbosity":
		if !option.HasValue {
			return pgerr.New(pgerr.SyntaxError, "%s requires a parameter", option.Name)
		}
		if err := o.takeWord(option, in); err != nil {
			return err.At(option.Location)
		}
		return nil
	}
	return pgerr.New(pgerr.SyntaxError, `option "%s" not recognized`, option.Name).At(option.Location)
}

func (o *Options) takeHeader(option Option, in bool) error {
	var ok bool
	if o.matchHeader = strings.EqualFold(option.Value, "match"); o.matchHeader {
		if o.header = true; !in {
			return pgerr.New(pgerr.FeatureNotSupported, `cannot use "%s" with HEADER in COPY TO`, option.Value)
		}
	} else if o.header, ok = option.Boolean(); !ok {
		return pgerr.New(pgerr.SyntaxError, `header requires a Boolean value or "match"`)
	}
	return nil
}

func (o *Options) takeWord(option Option, in bool) *pgerr.Error {
	word := strings.ToLower(option.Value)
	switch option.Name {
	case "format":
		o.csv, o.binary = option.Value == "csv", option.Value == "binary"
		if !o.csv && !o.binary && option.Value != "text" {
			return invalid(`COPY format "%s" not recognized`, option.Value)
		}
	case "encoding":
		encoding, _, err := charset.Named(word)
		if pgerr.Is(err, pgerr.InvalidParameterValue) {
			return invalid(`argument to option "encoding" must be a valid encoding name`)
		} else if err != nil {
			return pgerr.From(err)
		}
		o.encoding, o.hasEncoding = encoding, true
	case "default":
		return pgerr.Unsupported("COPY with DEFAULT")
	case "on_error":
		switch {
		case !in:
			return errDirection(option.Name, in)
		case word == "ignore":
			o.ignoresErrors = true
		case word != "stop":
			return invalid(`COPY ON_ERROR "%s" not recognized`, option.Value)
		}
	case "log_verbosity":
		if o.verbose = word == "verbose"; word != "default" && !o.verbose {
			return invalid(`COPY LOG_VERBOSITY "%s" not recognized`, option.Value)
		}
	}
	return nil
}

func (o *Options) setCharacters(given optionSet) error {
	delimiter, null := "\t", `\N`
	if o.csv {
		delimiter, null = ",", ""
	}
	delimiter, o.null = given.text("delimiter", delimiter), given.text("null", null)
	quote := given.text("quote", `"`)
	escape := given.text("escape", quote)
	notOneByte := func(name string) error {
		return pgerr.New(pgerr.FeatureNotSupported, "COPY %s must be a single one-byte character", name)
	}
	switch {
	case o.binary && given["delimiter"].HasValue:
		return pgerr.New(pgerr.SyntaxError, "cannot specify DELIMITER in BINARY mode")
	case o.binary && given["null"].HasValue:
		return pgerr.New(pgerr.SyntaxError, "cannot specify NULL in BINARY mode")
	case o.binary && o.ignoresErrors:
		return pgerr.New(pgerr.SyntaxError, "only ON_ERROR STOP is allowed in BINARY mode")
	case o.binary && o.header:
		return pgerr.New(pgerr.FeatureNotSupported, "cannot specify HEADER in BINARY mode")
	case len(delimiter) != 1:
		return notOneByte("delimiter")
	case strings.ContainsAny(delimiter, "\r\n"):
		return invalid("COPY delimiter cannot be newline or carriage return")
	case strings.ContainsAny(o.null, "\r\n"):
		return invalid("COPY null representation cannot use newline or carriage return")
	case !o.csv && strings.Contains(`\.abcdefghijklmnopqrstuvwxyz0123456789`, delimiter):
		return invalid(`COPY delimiter cannot be "%s"`, delimiter)
	case !o.csv && given["quote"].HasValue:
		return errNeedsCSV("quote")
	case len(quote) != 1:
		return notOneByte("quote")
	case o.csv && delimiter == quote:
		return invalid("COPY delimiter and quote must be different")
	case !o.csv && given["escape"].HasValue:
		return errNeedsCSV("escape")
	case len(escape) != 1:
		return notOneByte("escape")
	case strings.Contains(o.null, delimiter):
		return invalid("COPY delimiter character must not appear in the NULL specification")
	case o.csv && strings.Contains(o.null, quote):
		return invalid("CSV quote character must not appear in the NULL specification")
	}
	o.delimiter, o.quote, o.escape = delimiter[0], quote[0], escape[0]
	return nil
}

// forced marks the columns that a force_* option names.
func (o *Options) forced(given optionSet, name string, allowed, in bool) ([]bool, error) {
	option, ok := given[name]
	switch {
	case ok && !o.csv:
		return nil, errNeedsCSV(name)
	case ok && !allowed:
		err := errDirection(name, in)
		if in {
			err.Code = pgerr.FeatureNotSupported
		}
		return nil, err
	}
	marks := slices.Repeat([]bool{option.Value == "*"}, len(o.columns))
	for _, column := range option.Columns {
		i := slices.Index(o.columns, column)
		if i < 0 {
			return nil, pgerr.New(pgerr.InvalidColumnReference, `%s column "%s" not referenced by COPY`, strings.ToUpper(name), column)
		}
		marks[i] = true
	}
	return marks, nil
}

// Package copyfmt reads and writes COPY's text and CSV formats.
package copyfmt

import (
	"io"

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
type Options struct{}

// NewOptions checks the options as Postgres does, for a COPY of these columns in or out.
func NewOptions(list []Option, columns []string, in bool) (*Options, error) { panic("todo") }

// AppendHeader adds the header line, if one was asked for.
func (o *Options) AppendHeader(dst []byte) []byte { panic("todo") }

// NewReader parses COPY data. Each row holds a value for each column, fitted
// to its type, and then the line number as int64. Errors name the table, line
// and column in Where; an error of r comes back as it is.
func NewReader(r io.Reader, table string, columns []types.Type, options *Options, style *types.Style) types.RowReader {
	panic("todo")
}

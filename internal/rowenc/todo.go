// Package rowenc encodes the engine's vectors straight into protocol messages.
package rowenc

import (
	"github.com/lakegate/lakegate/internal/copyfmt"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/internal/vector"
)

// Encoder turns rows into whole messages, one for each row.
type Encoder struct{}

// DataRows encodes DataRow messages. binary has an entry for each column.
func DataRows(columns []types.Type, binary []bool, style *types.Style) *Encoder { panic("todo") }

// CopyRows encodes CopyData messages.
func CopyRows(columns []types.Type, options *copyfmt.Options, style *types.Style) *Encoder {
	panic("todo")
}

// Append adds the messages for the rows from, up to but not including to.
func (e *Encoder) Append(dst []byte, chunk *vector.Chunk, from, to int) []byte { panic("todo") }

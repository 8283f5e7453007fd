package vector

import (
	"context"

	"github.com/lakegate/lakegate/internal/types"
)

// Writer fills an output vector. A row that is never set is zero or empty, not NULL.
type Writer interface {
	// Set stores a value of the vector's type; a Decimal is rescaled to fit.
	Set(row int, value types.Value) error
	// Vector gives direct access to data of a fixed width.
	Vector() *Vector
}

// Function is a vectorised Go function that SQL can call with arguments of any
// number and type. Run sees NULLs, and may be called from many threads.
type Function struct {
	Name   string
	Result types.Type
	// Volatile keeps the engine from folding or sharing calls.
	Volatile bool
	// Run gets the context of the calling statement, which then fails with exactly the error returned.
	Run func(ctx context.Context, args *Chunk, out Writer) error
}

// RowFunc computes one result. args is valid only during the call.
type RowFunc func(ctx context.Context, args []types.Value) (types.Value, error)

// PerRow makes a Function's Run from f, which sees NULLs.
func PerRow(f RowFunc) func(context.Context, *Chunk, Writer) error {
	return func(ctx context.Context, args *Chunk, out Writer) error {
		values := make([]types.Value, 0, len(args.Columns))
		for row := range args.Len {
			result, err := f(ctx, args.AppendRow(values, row))
			if err != nil {
				return err
			}
			if err := out.Set(row, result); err != nil {
				return err
			}
		}
		return nil
	}
}

// Strict is PerRow for a function that gives NULL, without being called, if any argument is NULL.
func Strict(f RowFunc) func(context.Context, *Chunk, Writer) error {
	return PerRow(func(ctx context.Context, args []types.Value) (types.Value, error) {
		for _, arg := range args {
			if arg == nil {
				return nil, nil
			}
		}
		return f(ctx, args)
	})
}

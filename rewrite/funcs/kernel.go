package funcs

import (
	"github.com/lakegate/lakegate/internal/vector"
)

// unary makes a strict Impl that works on vectors in place. A and R are the element types that vector.Kind lists.
func unary[A, R any](f func(*Site, A) (R, error)) Impl {
	return Impl{Chunk: func(site *Site, args *vector.Chunk, out vector.Writer) (err error) {
		column := &args.Columns[0]
		values, results := vector.Slice[A](column), vector.Slice[R](out.Vector())
		for row := 0; row < args.Len && err == nil; row++ {
			if column.IsNull(row) {
				err = out.Set(row, nil)
			} else {
				results[row], err = f(site, values[row])
			}
		}
		return err
	}}
}

// dyadic is unary for two arguments of one type.
func dyadic[A, R any](f func(a, b A) (R, error)) Impl {
	return Impl{Chunk: func(_ *Site, args *vector.Chunk, out vector.Writer) (err error) {
		left, right := &args.Columns[0], &args.Columns[1]
		lefts, rights, results := vector.Slice[A](left), vector.Slice[A](right), vector.Slice[R](out.Vector())
		for row := 0; row < args.Len && err == nil; row++ {
			if left.IsNull(row) || right.IsNull(row) {
				err = out.Set(row, nil)
			} else {
				results[row], err = f(lefts[row], rights[row])
			}
		}
		return err
	}}
}

// byName chooses among vectorised functions by the name of the Postgres function or operator.
func byName(impls map[string]Impl) Impl {
	return Impl{Chunk: func(s *Site, args *vector.Chunk, out vector.Writer) error {
		return impls[s.Name].Chunk(s, args, out)
	}}
}

package types

import "io"

type sliceReader struct{ rows [][]Value }

// SliceReader reads rows that are already in memory.
func SliceReader(rows [][]Value) RowReader { return &sliceReader{rows} }

func (r *sliceReader) Next() ([]Value, error) {
	if len(r.rows) == 0 {
		return nil, io.EOF
	}
	row := r.rows[0]
	r.rows = r.rows[1:]
	return row, nil
}

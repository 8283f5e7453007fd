package types

import (
	"errors"
	"io"
	"testing"
)

// counter yields numbers in a row and a buffer that it uses again, and then its error.
type counter struct {
	next, last int64
	row        [2]Value
	buffer     [1]byte
	end        error
}

func (c *counter) Next() ([]Value, error) {
	if c.next++; c.next > c.last {
		return nil, c.end
	}
	c.buffer[0] = byte(c.next)
	c.row = [2]Value{c.next, c.buffer[:]}
	return c.row[:], nil
}

func TestPrefetchKeepsOrderAndErrors(t *testing.T) {
	for _, last := range []int64{0, 1000, 1001, 1000 + batchValues/2, batchValues * batchesAhead} {
		p := Prefetch(&counter{last: last, end: io.ErrUnexpectedEOF})
		for n := int64(1); n <= last; n++ {
			if row, err := p.Next(); err != nil || row[0] != n || row[1].([]byte)[0] != byte(n) {
				t.Fatalf("row %d of %d is %v (%v)", n, last, row, err)
			}
		}
		if _, err := p.Next(); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("after %d rows, got %v", last, err)
		}
		p.Close()
	}
}

func TestPrefetchStopsWhenClosed(t *testing.T) {
	source := &counter{last: 1 << 60}
	p := Prefetch(source)
	for range 2000 {
		if _, err := p.Next(); err != nil {
			t.Fatal(err)
		}
	}
	if p.Close(); source.next > batchValues*(batchesAhead+3) {
		t.Errorf("it has read %d rows", source.next)
	}
}

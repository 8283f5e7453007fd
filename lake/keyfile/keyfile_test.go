package keyfile

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRecordsAreFoundByTheirHash(t *testing.T) {
	const hashes = 40
	random, want := rand.New(rand.NewPCG(1, 1)), map[uint64][][]byte{}
	w, err := Create(t.TempDir(), 1<<30)
	if err != nil {
		t.Fatal(err)
	}
	for i := range 3000 {
		// Some hashes fill several pages, and the odd ones are missing.
		hash := 2 * random.Uint64N(1+random.Uint64N(hashes)) << offsetBits
		record := bytes.Repeat([]byte{byte(i)}, random.IntN(2*usualRecord))
		want[hash], err = append(want[hash], record), errors.Join(err, w.Add(hash, record))
	}
	file, failure := w.Finish()
	if err = errors.Join(err, failure); err != nil {
		t.Fatal(err)
	}
	w.Abandon()
	for n := range uint64(2*hashes + 1) {
		got, err := file.Find(n<<offsetBits, 3000)
		if err != nil || !slices.EqualFunc(want[n<<offsetBits], got, bytes.Equal) {
			t.Fatalf("hash %d has %d records (%v), not its %d", n, len(got), err, len(want[n<<offsetBits]))
		}
	}
	if _, err := file.Find(0, len(want[0])-1); !errors.Is(err, ErrTooMany) {
		t.Errorf("past the most records, got %v", err)
	}
	file.Close()
	if _, err := file.Find(0, 3000); err == nil {
		t.Error("a closed file has answered")
	}
}

func TestAFileStopsAtItsLimit(t *testing.T) {
	w, err := Create(t.TempDir(), 100)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Abandon()
	if first, second := w.Add(1, make([]byte, 60)), w.Add(2, make([]byte, 60)); first != nil || !errors.Is(second, ErrTooLarge) {
		t.Errorf("got %v, and then %v", first, second)
	}
}

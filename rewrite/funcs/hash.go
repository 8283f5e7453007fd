package funcs

import (
	"encoding/binary"
	"math/bits"

	"github.com/lakegate/lakegate/internal/types"
)

func init() {
	Register("hash", total(Impl{Row: func(s *Site, args []types.Value) (types.Value, error) {
		var key []byte
		if n, isInteger := args[0].(int64); isInteger {
			// The halves are folded so that an integer hashes alike in every width.
			key = binary.LittleEndian.AppendUint32(nil, uint32(n)^uint32(n>>32)^uint32(n>>63))
		} else {
			key = []byte(args[0].(string))
		}
		hash := int64(hashBytes(key, uint64(optional(args, 1, int64(0)))))
		if s.Result.OID == types.Int4 {
			hash = int64(int32(hash))
		}
		return hash, nil
	}}))
}

// jenkins is the state of Bob Jenkins's lookup3, which Postgres hashes with.
type jenkins [3]uint32

func (h *jenkins) mix() {
	for round, turn := range [...]int{4, 6, 8, 16, 19, 4} {
		x, y, z := &h[round%3], &h[(round+1)%3], &h[(round+2)%3]
		*x = (*x - *z) ^ bits.RotateLeft32(*z, turn)
		*z += *y
	}
}

func (h *jenkins) finish() {
	for round, turn := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		x, y := &h[(round+2)%3], h[(round+1)%3]
		*x = (*x ^ y) - bits.RotateLeft32(y, turn)
	}
}

func (h *jenkins) add(block []byte) {
	for i := range h {
		h[i] += binary.LittleEndian.Uint32(block[4*i:])
	}
}

// hashBytes gives Postgres's hash on a little-endian machine. Applications make advisory locks and shards of it.
func hashBytes(key []byte, seed uint64) uint64 {
	const blockSize = 12
	start := 0x9e3779b9 + uint32(len(key)) + 3923095
	h := jenkins{start, start, start}
	if seed != 0 {
		h[0], h[1] = h[0]+uint32(seed>>32), h[1]+uint32(seed)
		h.mix()
	}
	for ; len(key) >= blockSize; key = key[blockSize:] {
		h.add(key)
		h.mix()
	}
	// The last word's lowest byte stays zero.
	var last [blockSize]byte
	copy(last[9:], key[copy(last[:8], key):])
	h.add(last[:])
	h.finish()
	return uint64(h[1])<<32 | uint64(h[2])
}

package funcs

import (
	"bytes"
	"math/bits"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

func init() {
	Register("bits_combine", Fn2(func(s *Site, a, b string) (string, error) { return combineBits(s.Name, a, b) }))
	Register("bits_fold", Fn1(func(s *Site, items []types.Value) (result types.Value, err error) {
		for _, item := range items {
			if result == nil {
				result = item
			} else if item != nil && err == nil {
				result, err = combineBits(s.Name, result.(string), item.(string))
			}
		}
		return result, err
	}))
	Register("bits_shift", total(Fn2(func(s *Site, text string, left int64) (string, error) {
		if s.Name == ">>" {
			left = -left
		}
		zeros, size := strings.Repeat("0", len(text)), int64(len(text))
		return (zeros + text + zeros)[size+min(max(left, -size), size):][:size], nil
	})))
	Register("get_bit", pure2(func(v types.Value, n int64) (int64, error) {
		data, at, mask, err := locateBit(v, n)
		if err != nil {
			return 0, err
		}
		return int64(bits.OnesCount8(data[at] & mask)), nil
	}))
	Register("set_bit", pure3(setBit))
	Register("count_bits", infallible(func(data []byte) (count int64) {
		for _, b := range data {
			count += int64(bits.OnesCount8(b))
		}
		return count
	}))
}

func combineBits(name, a, b string) (string, error) {
	if len(a) != len(b) {
		return "", pgerr.New(pgerr.StringDataLengthMismatch, "cannot apply %s to bit strings of different sizes", name)
	}
	result := []byte(a)
	for i := range result {
		switch name {
		case "&", "bit_and":
			result[i] &= b[i]
		case "|", "bit_or":
			result[i] |= b[i]
		default:
			result[i] ^= b[i] & 1
		}
	}
	return string(result), nil
}

// locateBit finds a bit in a copy of a bytea or of a bit string, whose digits differ in their lowest bit.
func locateBit(v types.Value, n int64) (data []byte, at int64, mask byte, err error) {
	perByte := int64(8)
	if text, isBits := v.(string); isBits {
		data, perByte = []byte(text), 1
	} else {
		data = bytes.Clone(v.([]byte))
	}
	if size := int64(len(data)) * perByte; n < 0 || n >= size {
		return nil, 0, 0, pgerr.New(pgerr.ArraySubscriptError, "index %d out of valid range, 0..%d", n, size-1)
	}
	return data, n / perByte, 1 << (n % perByte), nil
}

func setBit(v types.Value, n, bit int64) (types.Value, error) {
	data, at, mask, err := locateBit(v, n)
	switch {
	case err != nil:
		return nil, err
	case bit != 0 && bit != 1:
		return nil, pgerr.New(pgerr.InvalidParameterValue, "new bit must be 0 or 1")
	}
	data[at] = data[at]&^mask | mask*byte(bit)
	if _, isBits := v.(string); isBits {
		return string(data), nil
	}
	return data, nil
}

// bitsOfInteger takes the lowest bits, and repeats the sign if they are too few.
func bitsOfInteger(n int64, to types.Type) string {
	size := max(int(to.Mod), 1)
	return strings.Repeat(pick(n < 0, "1", "0"), max(size-64, 0)) + string(types.AppendBits(nil, uint64(n), min(size, 64)))
}

func integerOfBits(text string, to types.OID) (types.Value, error) {
	n, err := strconv.ParseUint("0"+text, 2, 64)
	switch {
	case err != nil || len(text) > 8*int(to.Info().Size):
		return nil, outOfRange(to)
	case to == types.Int4:
		return int64(int32(n)), nil
	}
	return int64(n), nil
}

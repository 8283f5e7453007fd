package types

import (
	"fmt"
	"regexp"
	"strconv"
)

// A tid is held as one integer: its block number, and below that the 16 bits of its offset.
const offsetBits = 16

var tidSyntax = regexp.MustCompile(`^\(\s*\+?(\d+),\s*\+?(\d+)\)`)

func parseTID(text string) (int64, error) {
	if parts := tidSyntax.FindStringSubmatch(trimSpace(text)); parts != nil {
		block, blockErr := strconv.ParseUint(parts[1], 10, 32)
		offset, offsetErr := strconv.ParseUint(parts[2], 10, offsetBits)
		if blockErr == nil && offsetErr == nil {
			return int64(block<<offsetBits | offset), nil
		}
	}
	return 0, errSyntax(TID, text)
}

func appendTID(dst []byte, n int64) []byte {
	return fmt.Appendf(dst, "(%d,%d)", n>>offsetBits, uint16(n))
}

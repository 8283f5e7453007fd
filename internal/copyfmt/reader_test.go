package copyfmt

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

func TestTheSourcesErrorComesBackAsItIs(t *testing.T) {
	lost := errors.New("lost")
	for _, c := range [][2]string{
		{"format text", "1\ta\tb\n2\ta"}, {"format text", "1\ta\tb\n\\.\nmore"},
		{"format binary", "PG"}, {"format binary", BinaryHeader + binaryRow}, {"format binary", BinaryHeader + BinaryTrailer},
	} {
		if _, err := read(c[0], io.MultiReader(strings.NewReader(c[1]), iotest.ErrReader(lost))); !errors.Is(err, lost) || pgerr.From(err).Where != "" {
			t.Errorf("%q gave %v", c, err)
		}
	}
}

func TestOverlongRowsAreRefused(t *testing.T) {
	for list, data := range map[string]string{
		"format csv":    `1,"` + strings.Repeat("x", MaxLineSize),
		"format binary": BinaryHeader + "\x00\x03\x7f\x00\x00\x00",
	} {
		if _, err := read(list, strings.NewReader(data)); !pgerr.Is(err, pgerr.ProgramLimitExceeded) {
			t.Errorf("%s gave %v", list, err)
		}
	}
}

// The result must not depend on how the input is cut into messages.
func FuzzReader(f *testing.F) {
	lists := append([]string{"format binary"}, dialects...)
	f.Add(uint8(0), BinaryHeader+binaryRow+BinaryTrailer)
	f.Add(uint8(1), "1\t\\x41\\\n\t\\N\r\n\\.\r\n")
	f.Add(uint8(4), "1,\"a\"\"\n\",\n")
	f.Fuzz(func(t *testing.T, dialect uint8, data string) {
		list := lists[int(dialect)%len(lists)]
		whole, inPieces := show(read(list, strings.NewReader(data))), show(read(list, iotest.OneByteReader(strings.NewReader(data))))
		if whole != inPieces || strings.HasPrefix(whole, string(pgerr.InternalError)) {
			t.Errorf("%s gave %q, and in pieces %q", list, whole, inPieces)
		}
	})
}

func FuzzWrittenTextIsReadBack(f *testing.F) {
	f.Add(false, "a\tb\\N\r\n", `\.`)
	f.Add(true, "\"a\",\r\n", "")
	f.Fuzz(func(t *testing.T, csv bool, name, note string) {
		if types.CheckText(name) != nil || types.CheckText(note) != nil {
			return
		}
		list := "format text"
		if csv {
			list = "format csv"
		}
		parsed, _ := parseOptions(list)
		options, _ := NewOptions(parsed, names, false)
		line := []byte("1")
		for i, text := range []string{name, note} {
			line = append(line, options.Delimiter())
			line = options.Protect(append(line, text...), len(line), 1+i)
		}
		want := showRow([][]byte{[]byte("1"), []byte(name), []byte(note)})
		if got := show(read(list, strings.NewReader(string(line)+"\n"))); got != want {
			t.Errorf("%q was read as %s", line, got)
		}
	})
}

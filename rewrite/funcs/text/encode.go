package text

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

func unknownEncoding(name string) error {
	return pgerr.New(pgerr.InvalidParameterValue, `unrecognized encoding: "%s"`, name)
}

// Encode spells bytes as hex, base64 or escape.
func Encode(data []byte, format string) (string, error) {
	var out []byte
	switch strings.ToLower(format) {
	case "hex":
		out = hex.AppendEncode(out, data)
	case "base64":
		const bytesInLine = 57
		for ; len(data) >= bytesInLine; data = data[bytesInLine:] {
			out = append(base64.StdEncoding.AppendEncode(out, data[:bytesInLine]), '\n')
		}
		out = base64.StdEncoding.AppendEncode(out, data)
	case "escape":
		for _, c := range data {
			switch {
			case c == 0 || c >= utf8.RuneSelf:
				out = fmt.Appendf(out, `\%03o`, c)
			case c == '\\':
				out = append(out, c, c)
			default:
				out = append(out, c)
			}
		}
	default:
		return "", unknownEncoding(format)
	}
	return string(out), nil
}

var withoutSpace = strings.NewReplacer(" ", "", "\t", "")

// Decode undoes Encode.
func Decode(text, format string) (types.Value, error) {
	bytea := types.Of(types.Bytea)
	switch strings.ToLower(format) {
	case "hex":
		return types.Parse(bytea, `\x`+text, nil)
	case "base64":
		data, err := base64.StdEncoding.AppendDecode([]byte{}, []byte(withoutSpace.Replace(text)))
		if err != nil {
			return nil, pgerr.New(pgerr.InvalidParameterValue, "invalid base64 sequence").
				WithHint("Input data is missing padding, is truncated, or is otherwise corrupted.")
		}
		return data, nil
	case "escape":
		if strings.HasPrefix(text, `\x`) {
			return nil, pgerr.New(pgerr.InvalidTextRepresentation, "invalid input syntax for type bytea")
		}
		return types.Parse(bytea, text, nil)
	}
	return nil, unknownEncoding(format)
}

func checkUTF8(encoding string) error {
	if name := strings.ToLower(encoding); name != "utf8" && name != "utf-8" && name != "unicode" {
		return pgerr.Unsupported(`the encoding "%s"`, encoding)
	}
	return nil
}

// ConvertTo is convert_to(), for UTF8 only.
func ConvertTo(text, encoding string) ([]byte, error) { return []byte(text), checkUTF8(encoding) }

// ConvertFrom is convert_from(), for UTF8 only.
func ConvertFrom(data []byte, encoding string) (types.Value, error) {
	if err := checkUTF8(encoding); err != nil {
		return nil, err
	}
	return types.ParseBinary(types.Of(types.Text), data, nil)
}

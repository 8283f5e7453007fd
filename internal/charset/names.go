package charset

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// served lists the encodings, each by Postgres's name and then its aliases.
var served = []struct {
	names    string
	encoding encoding.Encoding
}{
	{"UTF8 unicode", nil},
	{"SQL_ASCII", nil},
	{"LATIN1 iso88591", charmap.ISO8859_1},
	{"LATIN2 iso88592", charmap.ISO8859_2},
	{"LATIN3 iso88593", charmap.ISO8859_3},
	{"LATIN4 iso88594", charmap.ISO8859_4},
	{"LATIN5 iso88599", charmap.ISO8859_9},
	{"LATIN6 iso885910", charmap.ISO8859_10},
	{"LATIN7 iso885913", charmap.ISO8859_13},
	{"LATIN8 iso885914", charmap.ISO8859_14},
	{"LATIN9 iso885915", charmap.ISO8859_15},
	{"LATIN10 iso885916", charmap.ISO8859_16},
	{"ISO_8859_5", charmap.ISO8859_5},
	{"ISO_8859_6", charmap.ISO8859_6},
	{"ISO_8859_7", charmap.ISO8859_7},
	{"ISO_8859_8", charmap.ISO8859_8},
	{"KOI8R koi8", charmap.KOI8R},
	{"WIN866 windows866 alt", charmap.CodePage866},
	{"WIN874 windows874", charmap.Windows874},
	{"WIN1250 windows1250", charmap.Windows1250},
	{"WIN1251 windows1251 win", charmap.Windows1251},
	{"WIN1252 windows1252", charmap.Windows1252},
	{"WIN1253 windows1253", charmap.Windows1253},
	{"WIN1254 windows1254", charmap.Windows1254},
	{"WIN1255 windows1255", charmap.Windows1255},
	{"WIN1256 windows1256", charmap.Windows1256},
	{"WIN1257 windows1257", charmap.Windows1257},
	{"WIN1258 windows1258 abc tcvn tcvn5712 vscii", charmap.Windows1258},
	{"SJIS shiftjis mskanji win932 windows932", japanese.ShiftJIS},
	{"EUC_JP", japanese.EUCJP},
	{"GBK win936 windows936", simplifiedchinese.GBK},
	{"UHC win949 windows949", korean.EUCKR},
}

// refused has Postgres's other encodings. The library lacks them, or maps some of their characters otherwise.
var refused = strings.Fields(`big5 win950 windows950 euccn eucjis2004 euckr euctw gb18030 johab koi8u muleinternal shiftjis2004`)

var notAlphanumeric = regexp.MustCompile(`[^a-z0-9]`)

func fold(name string) string { return notAlphanumeric.ReplaceAllString(strings.ToLower(name), "") }

// Named finds an encoding by any of its names, and returns the one that Postgres reports.
func Named(name string) (_ *Charset, reported string, err error) {
	key := fold(name)
	for _, entry := range served {
		names := strings.Fields(entry.names)
		switch {
		case key != fold(names[0]) && !slices.Contains(names, key):
		case entry.encoding == nil:
			return nil, names[0], nil
		default:
			return &Charset{names[0], entry.encoding}, names[0], nil
		}
	}
	if slices.Contains(refused, key) {
		return nil, "", pgerr.Unsupported(`encoding "%s"`, name).WithHint("Use UTF8.")
	}
	return nil, "", pgerr.New(pgerr.InvalidParameterValue, `"%s" is not a valid encoding name`, name)
}

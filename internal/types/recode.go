package types

// AppendForClient is AppendText or AppendBinary, in the client's encoding. v is not nil.
func AppendForClient(dst []byte, t Type, v Value, binary bool, style *Style) ([]byte, error) {
	switch {
	case !binary:
		return style.Charset().Encode(AppendText(dst, t, v, style), len(dst))
	case style.Charset() == nil:
		return AppendBinary(dst, t, v), nil
	}
	recoded, err := recode(t, v, style)
	if err != nil {
		return dst, err
	}
	return AppendBinary(dst, t, recoded), nil
}

// encodedText is text that is ready to be sent, padding and all.
type encodedText []byte

// recode replaces the strings in a value by encodedText.
func recode(t Type, v Value, style *Style) (_ Value, err error) {
	switch v := v.(type) {
	case string:
		if t.OID == Char || t.OID.HeldAsText() && t.OID != JSONPath {
			return v, nil
		}
		text, err := style.Charset().Encode(AppendBinary(nil, t, v), 0)
		return encodedText(text), err
	case []Value:
		items := make([]Value, len(v))
		for i := 0; i < len(v) && err == nil; i++ {
			if t.OID == Record {
				items[i], err = recode(t.Fields()[i].Type, v[i], style)
			} else {
				items[i], err = recode(t.Elem(), v[i], style)
			}
		}
		return items, err
	}
	return v, nil
}

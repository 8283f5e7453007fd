package charset

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/lakegate/lakegate/internal/testenv"
)

// characters lists what PostgreSQL makes of each byte, and of each pair of bytes if the encoding has such characters.
const characters = `CREATE FUNCTION characters(encoding name) RETURNS TABLE (encoded bytea, decoded text) LANGUAGE plpgsql AS $$
BEGIN
  FOR encoded IN SELECT decode(to_hex(n), 'hex') FROM generate_series(128, 65535) n
    WHERE n < 256 OR n > 32768 AND n % 256 >= 64 AND pg_encoding_max_length(pg_char_to_encoding(encoding)) > 1
  LOOP
    BEGIN
      decoded := convert_from(encoded, encoding);
      RETURN NEXT;
    EXCEPTION WHEN data_exception THEN
    END;
  END LOOP;
END $$`

// TestNoCharacterDiffersFromPostgres lets a conversion fail, though only rarely, and never give another character.
func TestNoCharacterDiffersFromPostgres(t *testing.T) {
	conn, err := pgx.Connect(t.Context(), testenv.Postgres(t))
	if err == nil {
		defer func() { _ = conn.Close(t.Context()) }()
		_, err = conn.Exec(t.Context(), characters)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range served[2:] {
		c, name, _ := Named(strings.Fields(entry.names)[0])
		var encoded []byte
		var want string
		failures := 0
		rows, _ := conn.Query(t.Context(), "SELECT * FROM characters($1)", name)
		tag, err := pgx.ForEachRow(rows, []any{&encoded, &want}, func() error {
			// The library has no control characters and none for private use.
			if got, err := c.Decode(string(encoded)); err != nil && want >= "\u00a0" && (want < "\ue000" || want > "\uf8ff") {
				failures++
			} else if err == nil && got != want {
				t.Fatalf("%s: %x is %+q, want %+q", name, encoded, got, want)
			}
			return nil
		})
		if err != nil || int64(failures) >= tag.RowsAffected()/50 {
			t.Errorf("%s: %d of %d characters fail (%v)", name, failures, tag.RowsAffected(), err)
		}
	}
}

func FuzzRoundTrip(f *testing.F) {
	for i, seed := range []string{"plain", "caf\xe9", "\x81", "\x95\x5c", "\x95"} {
		f.Add(uint8(2+7*i), seed)
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		c, _, _ := Named(strings.Fields(served[2+int(which)%(len(served)-2)].names)[0])
		decoded, err := c.Decode(text)
		if err != nil {
			return
		}
		encoded, err := c.Encode([]byte(decoded), 0)
		if again, _ := c.Decode(string(encoded)); !utf8.ValidString(decoded) || err == nil && again != decoded {
			t.Errorf("%s: %q became %q and then %q", c.name, text, decoded, again)
		}
	})
}

package parse

import (
	"testing"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// Each form is put in each place of every other, and the text must read back as the same tree.
func TestTextKeepsGrouping(t *testing.T) {
	forms := [][2]string{
		{"", " OR x"}, {"x AND ", ""}, {"NOT ", ""}, {"", " IS NULL"}, {"", " IS NOT TRUE"}, {"", " IS JSON"}, {"", " IS NORMALIZED"},
		{"", " = x"}, {"x - ", ""}, {"- ", ""}, {"", " IS DISTINCT FROM x"}, {"x LIKE ", ""}, {"", " SIMILAR TO x"},
		{"", " BETWEEN x AND y"}, {"x BETWEEN ", " AND y"}, {"x BETWEEN y AND ", ""}, {"", " IN (x)"}, {"", " IN (SELECT 1)"}, {"", " < ALL (x)"},
		{"", "::text"}, {"", ` COLLATE "C"`}, {"", " AT TIME ZONE x"}, {"x AT TIME ZONE ", ""}, {"", "[1]"}, {"", ".f"},
		{"position(", " IN x)"}, {"nullif(", ", x)"}, {"coalesce(", ")"}, {`f("A b" => `, ")"}, {"(SELECT ORDER BY x FETCH FIRST ", " ROWS WITH TIES)"},
	}
	for _, outer := range forms {
		for _, inner := range forms {
			text := "SELECT " + outer[0] + "(" + inner[0] + "(z)" + inner[1] + ")" + outer[1]
			statements, err := parse(text)
			if err != nil {
				t.Fatalf("%s: %v", text, err)
			}
			if _, err := FaithfulText(statements[0]); err != nil {
				spelled, _ := Text(statements[0])
				t.Errorf("%s became %s", text, spelled)
			}
		}
	}
}

func TestFaithfulTextRefusesWhatItCannotSpell(t *testing.T) {
	statements, err := parse("SELECT x")
	if err != nil {
		t.Fatal(err)
	}
	statements[0].GetSelectStmt().All = true // only a set operation prints it
	if _, err := FaithfulText(statements[0]); !pgerr.Is(err, pgerr.FeatureNotSupported) {
		t.Errorf("got %v, want 0A000", err)
	}
}

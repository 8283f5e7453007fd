package integration

import (
	"os"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/testenv"
)

func TestImportsDoNotGuess(t *testing.T) {
	t.Parallel()
	dir := t.TempDir() + "/"
	for name, text := range map[string]string{
		"late.csv":     "id,it's,n\n" + strings.Repeat("1,1,1\n", 30000) + "1,1.5,0.5\n",
		"late.json":    strings.Repeat("{\"n\": 1}\n", 30000) + "{\"n\": 0.5}\n",
		"either.csv":   "n,day\n1,03/04/1990\n",
		"time.csv":     "n,day\n1,03/04/1990 10:00:00\n",
		"short.csv":    "n,day\n1,25/06/21\n",
		"european.csv": "n;day\n1;04.03.1990\n2;25.12.1985\n",
		"american.csv": "n,day\n1,03/04/1990\n2,12/25/1985\n",
		"iso[1].csv":   "n,day\n1,1990-03-04\n",
		"latin.csv":    "n,name\n1,B\xf6\n",
	} {
		must(t, os.WriteFile(dir+name, []byte(text), 0o600))
	}
	admin := asAdmin(t, testenv.StartGateway(t, testenv.EmbeddedLake(t).Gateway("--import-path", dir)))

	admin.gives(`SELECT max(id) / 2, max("it's"), sum(n) FROM read_csv('`+dir+"late.csv')", "0|1.5|30000.5")
	admin.gives("SELECT sum(n) FROM read_json('"+dir+"late.json')", "30000.5")
	admin.gives("SELECT name FROM read_csv('"+dir+"latin.csv', encoding => 'latin-1')", "Bö")
	for _, name := range []string{"either.csv", "time.csv", "short.csv"} {
		admin.refuses("SELECT * FROM read_csv('"+dir+name+"')", "22007")
	}
	admin.gives("SELECT day FROM read_csv('"+dir+"either.csv', dateformat => '%m/%d/%Y')", "1990-03-04")
	for _, name := range []string{"european.csv", "american.csv", "iso*.csv"} {
		admin.gives("SELECT max(day) FROM read_csv('"+dir+name+"')", "1990-03-04")
	}
}

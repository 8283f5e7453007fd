package script

import (
	"slices"
	"testing"

	"github.com/lakegate/lakegate/ingest/spec"
)

func commandsOf(sql string) (*Commands, error) {
	file := &spec.File{Commands: []spec.Command{{SQL: spec.Text{Value: sql, Line: 1}}}}
	return ReadCommands(file)
}

func TestSplit(t *testing.T) {
	statements, err := Split(spec.Text{Value: "a ';''' -- ;\n\";\";; /* ;\n*/ b $x$;$x$ E'\\';'", Line: 10})
	if err != nil || len(statements) != 2 {
		t.Fatalf("got %v, %v", statements, err)
	}
	if got := statements[1]; got.String() != `b $x$;$x$ E'\';'` || got[0].Line != 12 {
		t.Errorf("got %s on line %d", got, got[0].Line)
	}
	for text, want := range map[string]string{
		"a\n'b": "line 2: a quote or a comment is not closed, or there is a NUL", "a\n(b\n(c)": "line 2: a bracket is not closed", "a)": "line 1: ) closes no bracket",
	} {
		if _, err := Split(spec.Text{Value: text, Line: 1}); err == nil || err.Error() != want {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestAttach(t *testing.T) {
	for sql, want := range map[string]Attach{
		"ATTACH 'ducklake:a.ducklake' AS l":                                              {Catalog: "a.ducklake"},
		"ATTACH IF NOT EXISTS 'ducklake:sqlite:a.db' AS l (DATA_PATH 's3://b/')":         {Catalog: "sqlite:a.db", DataPath: "s3://b/"},
		"ATTACH 'ducklake:postgres:dbname=d host=h user=u' AS l (METADATA_SCHEMA 'a b')": {Catalog: "postgres://h:5432/d?metadata_schema=a%20b&user=u"},
		"ATTACH 'ducklake:postgres:postgresql://u@h/d' AS l":                             {Catalog: "postgresql://u@h/d"},
	} {
		want.Line = 1
		if c, err := commandsOf(sql); err != nil || *c.Attach != want {
			t.Errorf("%s: got %+v, %v", sql, c, err)
		}
	}
}

func TestNames(t *testing.T) {
	c, err := commandsOf("ATTACH 'ducklake:a' AS l; USE l.raw; GRANT SELECT ON l.main.t, L.s.u TO r")
	if err != nil {
		t.Fatal(err)
	}
	if got := c.Served(c.Statements[0]); got != "GRANT SELECT ON public.t, s.u TO r" {
		t.Errorf("got %s", got)
	}
	for want, name := range map[string][]string{"raw.t": {"t"}, "public.t": {"l", "t"}, "s.t": {"s", "t"}, "s.u": {"l", "s", "u"}} {
		if schema, table, ok := c.Table(name); !ok || schema+"."+table != want {
			t.Errorf("%v is %s.%s", name, schema, table)
		}
	}
}

func FuzzCommands(f *testing.F) {
	f.Add("ATTACH 'ducklake:postgres:host=h' AS l (DATA_PATH 'd'); USE l; CREATE TABLE l.t (a STRUCT(b INT) NOT NULL, CHECK (a > $$;$$))")
	f.Fuzz(func(t *testing.T, sql string) {
		c, err := commandsOf(sql)
		if err != nil {
			return
		}
		for _, statement := range c.Statements {
			c.Served(statement)
			table, _ := ReadTable(statement)
			for _, item := range table.Items {
				Column(item)
			}
			again, err := Split(spec.Text{Value: statement.String()})
			if err != nil || len(again) != 1 || !slices.EqualFunc(again[0], statement, func(a, b Token) bool { return a.Text == b.Text }) {
				t.Errorf("%q is read again as %v, %v", statement, again, err)
			}
		}
	})
}

package spec

import (
	"slices"
	"strings"
	"testing"
)

const valid = `pipeline:
  batch_size: {{ SIZE|default(5) }}
  source:
    kafka:
      brokers: [{{ BROKERS | default('a:1') }}]
      group_id: g
      topics: [t]
  handler:
    sql: |
      INSERT INTO t FROM batch
`

func variables(name string) (string, bool) {
	value, isSet := map[string]string{"BROKERS": "b:2,c:3", "LINES": "a\nb"}[name]
	return value, isSet
}

func TestParse(t *testing.T) {
	file, err := Parse("# {{ UNSET }}\n"+valid, variables)
	if err != nil {
		t.Fatal(err)
	}
	if file.BatchSize != 5 || !slices.Equal(file.Source.Kafka.Brokers, []string{"b:2", "c:3"}) || file.Handler.SQL.Line != 11 || file.OnError.Policy.Value != DeadLetter {
		t.Errorf("got %+v", file)
	}
}

func TestMistakes(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"SIZE|default(5)", "SIZE", "line 2: the variable SIZE is not set"},
		{"SIZE|default(5)", "LINES", "line 2: the variable LINES holds a line break"},
		{"SIZE|default(5)", "SIZE|int", "line 2: {{ SIZE|int }} is not supported"},
		{"default(5)", "default('s3cret')", "line 2: pipeline.batch_size must be a whole number"},
		{"default(5)", "default(0)", "line 2: pipeline.batch_size must be at least 1"},
		{"group_id", "group", "line 6: the key pipeline.source.kafka.group is unknown"},
		{"      group_id: g\n", "", "line 4: pipeline.source.kafka.group_id is missing"},
		{"[t]", "t", "line 7: pipeline.source.kafka.topics must be a list"},
		{"[t]", "[t]\n      topics: [u]", "line 8: the key topics is given twice"},
		{"[t]", "[t]\n      sasl: {username: u, password: s3cret}", "line 8: pipeline.source.kafka.sasl goes with"},
		{"[t]", "[t]\n      schema_registry: {url: 'http://u:s3cret@h'}", "line 8: pipeline.source.kafka.schema_registry.url must be"},
		{"    kafka:", "    webhook: {}\n    type: webhook\n    kafka:", `line 5: pipeline.source.type "webhook" is not supported`},
		{"pipeline:", "udfs: []\npipeline:", "line 1: udfs is not supported"},
		{"group_id: g", "group_id: g: h", "line 6: "},
	} {
		_, err := Parse(strings.Replace(valid, c.old, c.new, 1), variables)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("with %q: got %v, want %s", c.new, err, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(valid)
	f.Add("commands: &a [*a]")
	f.Fuzz(func(t *testing.T, text string) {
		if file, err := Parse(text, variables); err == nil && (file.BatchSize < 1 || len(file.Source.Kafka.Topics) == 0) {
			t.Errorf("accepted %+v", file)
		}
	})
}

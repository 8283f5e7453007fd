package rowenc

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/lakegate/lakegate/engine"
	"github.com/lakegate/lakegate/internal/copyfmt"
	"github.com/lakegate/lakegate/internal/testenv"
	"github.com/lakegate/lakegate/internal/types"
)

const zoneName = "America/St_Johns"

// samples has values for each type, with | between them.
var samples = [][2]string{
	{"bool", "t|f"},
	{"int2", "0|-32768|32767"},
	{"int4", "0|-2147483648|2147483647"},
	{"int8", "0|-9223372036854775808|9223372036854775807"},
	{"oid", "0|4294967295"},
	{"float4", "0|-0|1.5|1e-20|3.4e38|NaN|-Infinity"},
	{"float8", "0|0.1|1e15|123456789012345|5e-324|NaN|Infinity"},
	{"numeric(4,2)", "0|-0.05|99.99"},
	{"numeric(9,0)", "0|10000|-999999999"},
	{"numeric(18,6)", "0.000001|-123456789012.5"},
	{"numeric(38,10)", "0|-9999999999999999999999999999.9999999999"},
	{"numeric", "0|1.5|-1000000|0.000000000000000001"},
	{"text", "|a|exactly 12 b|thirteen bytes|é,\"q\"|tab\tline\nback\\\r|\\.|\\N|0"},
	{"varchar(5)", "|ab "},
	{"char(4)", "|é|abcd"},
	{`"char"`, "a|\\377"},
	{"name", "pg_class"},
	{"bytea", "|\\x00ff5c"},
	{"date", "2024-02-29|0001-01-01 BC|infinity|-infinity"},
	{"time", "00:00|24:00|12:34:56.789"},
	{"timestamp", "1969-12-31 23:59:59.999999|0044-03-15 12:00 BC|infinity"},
	{"timestamptz", "2024-01-01 00:00+00|2024-07-01 00:00+00|1800-01-01 00:00+00|-infinity"},
	{"interval", "0|1 year 2 mons -3 days 04:05:06.7|-1 us"},
	{"uuid", "00000000-0000-0000-0000-000000000001|ffeeddcc-bbaa-9988-7766-554433221100"},
	{"json", `{"b": 1,  "a": "\n"}`},
	{"jsonb", `{"b": 1,  "a": [null, "x,y"]}`},
	{"int4[]", "{}|{1,NULL}"},
	{"text[]", `{"a b","",NULL,"NULL","\\"}`},
	{"numeric(4,2)[]", "{1.5}"},
	{"timestamptz[]", `{"2024-01-01 00:00+00"}`},
}

// copyDialects has names and values of options, in turn.
var copyDialects = [][]string{
	{"format", "text"}, {"format", "binary"}, {"format", "csv"}, {"delimiter", "-", "null", ""},
	{"format", "csv", "null", "0", "delimiter", ":"}, {"format", "csv", "quote", ".", "escape", `\`}, {"format", "csv", "force_quote", "*"},
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// ask returns the messages that carry a statement's rows.
func ask(t *testing.T, conn *pgconn.PgConn, sql string, format int16) (messages []byte) {
	wire := conn.Frontend()
	wire.Send(&pgproto3.Parse{Query: sql})
	wire.Send(&pgproto3.Bind{ResultFormatCodes: []int16{format}})
	wire.Send(&pgproto3.Execute{})
	wire.Send(&pgproto3.Sync{})
	if err := wire.Flush(); err != nil {
		t.Fatal(err)
	}
	for {
		switch message := must(wire.Receive()).(type) {
		case *pgproto3.DataRow, *pgproto3.CopyData:
			messages = must(message.Encode(messages))
		case *pgproto3.ErrorResponse:
			t.Fatalf("%s: %s", sql, message.Message)
		case *pgproto3.ReadyForQuery:
			return messages
		}
	}
}

// encode passes rows through the engine, and encodes each chunk in two parts.
func encode(t *testing.T, e *engine.Engine, encoder *Encoder, columns []types.Type, rows [][]types.Value) (messages []byte) {
	feed, release := e.Feed(columns, func() types.RowReader { return types.SliceReader(rows) })
	defer release()
	conn := must(e.Conn())
	defer conn.Release()
	stream := must(conn.Query(t.Context(), "FROM "+feed))
	for chunk := must(stream.Next()); chunk != nil; chunk = must(stream.Next()) {
		messages = encoder.Append(encoder.Append(messages, chunk, 0, 1), chunk, 1, chunk.Len)
	}
	if trailer := encoder.Trailer(); len(trailer) > 0 {
		messages = must((&pgproto3.CopyData{Data: trailer}).Encode(messages))
	}
	return messages
}

func copyOptions(dialect []string) (*copyfmt.Options, string) {
	var list []copyfmt.Option
	var sql []string
	for pair := range slices.Chunk(dialect, 2) {
		list = append(list, copyfmt.Option{Name: pair[0], Value: pair[1], HasValue: true})
		sql = append(sql, strings.Replace(pair[0]+" '"+pair[1]+"'", "'*'", "*", 1))
	}
	return must(copyfmt.NewOptions(list, []string{"a", "b"}, false)), strings.Join(sql, ", ")
}

func TestMessagesAreThoseOfPostgres(t *testing.T) {
	reference := must(pgconn.Connect(t.Context(), testenv.Postgres(t)))
	defer func() { _ = reference.Close(t.Context()) }()
	ask(t, reference, "SET TimeZone = '"+zoneName+"'", 0)
	style := &types.Style{Zone: must(types.LoadZone(zoneName)), ExtraFloatDigits: 1}
	e := must(engine.Open(t.Context(), engine.Config{}))
	defer e.Close()

	for _, sample := range append(samples, [2]string{"int4", ""}) {
		t.Run(sample[0], func(t *testing.T) {
			field := must(reference.Prepare(t.Context(), "", "SELECT NULL::"+sample[0], nil)).Fields[0]
			typ := types.WithMod(types.OID(field.DataTypeOID), field.TypeModifier)
			columns, query := []types.Type{typ, typ}, "SELECT 1, 2 WHERE false"
			var rows [][]types.Value
			if sample[1] != "" {
				var values []string
				for text := range strings.SplitSeq(sample[1], "|") {
					value := must(types.ParseColumn(typ, text, style))
					rows = append(rows, []types.Value{value, nil}, []types.Value{nil, value})
					values = append(values, fmt.Sprintf("($$%s$$::%s, NULL), (NULL, $$%[1]s$$::%s)", text, sample[0]))
				}
				query = "VALUES " + strings.Join(values, ", ")
			}
			compare := func(sql string, format int16, encoder *Encoder) {
				if want, got := ask(t, reference, sql, format), encode(t, e, encoder, columns, rows); !bytes.Equal(want, got) {
					t.Errorf("%s in format %d: -postgres +lakegate\n%s", sql, format, cmp.Diff(want, got))
				}
			}
			compare(query, pgproto3.TextFormat, DataRows(columns, []bool{false, false}, style))
			compare(query, pgproto3.BinaryFormat, DataRows(columns, []bool{true, true}, style))
			for _, dialect := range copyDialects {
				options, sql := copyOptions(dialect)
				compare("COPY ("+query+") TO STDOUT ("+sql+")", pgproto3.TextFormat, CopyRows(columns, options, style))
			}
		})
	}
}

package server

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/lakegate/lakegate/internal/testenv"
)

// TestTranscripts sends each paragraph of testdata/*.txt to PostgreSQL and to
// the gateway, on a new connection, and expects the same messages back.
func TestTranscripts(t *testing.T) {
	reference, gateway := testenv.Postgres(t), serve(t, Config{}).url(admin)
	files, err := filepath.Glob("testdata/*.txt")
	check(t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		check(t, err)
		for paragraph := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
			lines := strings.Split(paragraph, "\n")
			t.Run(filepath.Base(file)+strings.TrimPrefix(lines[0], "#"), func(t *testing.T) {
				want, got := transcript(t, reference, lines[1:]), transcript(t, gateway, lines[1:])
				if diff := cmp.Diff(want, got); diff != "" || len(want) == 0 {
					t.Errorf("-postgres +lakegate\n%s", diff)
				}
			})
		}
	}
}

func transcript(t *testing.T, url string, lines []string) []string {
	w := hijack(t, connect(t, url))
	w.send(append(lines, "Terminate")...)
	var answers []string
	for {
		message, err := w.Receive()
		if err != nil {
			return answers
		}
		// Whether rows are announced before an error depends on what each server computes while planning.
		if _, failed := message.(*pgproto3.ErrorResponse); failed && len(answers) > 0 && strings.HasPrefix(answers[len(answers)-1], "RowDescription") {
			answers = answers[:len(answers)-1]
		}
		answers = append(answers, render(message))
		// Changed settings are reported in no fixed order.
		start := len(answers)
		for start > 0 && strings.HasPrefix(answers[start-1], "ParameterStatus") {
			start--
		}
		slices.Sort(answers[start:])
	}
}

var escapedByte = regexp.MustCompile(`\\x[[:xdigit:]]{2}`)

// parseMessage reads a line such as "Bind | portal | statement | params | param formats | result formats".
func parseMessage(line string) pgproto3.FrontendMessage {
	f := make([]string, 6)
	for i, field := range strings.Split(line, "|") {
		f[i] = strings.TrimSpace(field)
	}
	// A byte that cannot be typed is written in the second field as \xHH.
	f[1] = escapedByte.ReplaceAllStringFunc(f[1], func(escape string) string {
		decoded, _ := hex.DecodeString(escape[2:])
		return string(decoded)
	})
	switch f[0] {
	case "Query":
		return &pgproto3.Query{String: f[1]}
	case "Parse":
		return &pgproto3.Parse{Name: f[1], Query: f[2], ParameterOIDs: numbers[uint32](f[3])}
	case "Bind":
		return &pgproto3.Bind{
			DestinationPortal: f[1], PreparedStatement: f[2], Parameters: parameters(f[3]),
			ParameterFormatCodes: numbers[int16](f[4]), ResultFormatCodes: numbers[int16](f[5]),
		}
	case "Describe":
		return &pgproto3.Describe{ObjectType: f[1][0], Name: f[2]}
	case "Close":
		return &pgproto3.Close{ObjectType: f[1][0], Name: f[2]}
	case "Execute":
		return &pgproto3.Execute{Portal: f[1], MaxRows: append(numbers[uint32](f[2]), 0)[0]}
	case "CopyData":
		return &pgproto3.CopyData{Data: []byte(strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\\`, `\`).Replace(f[1]))}
	case "CopyFail":
		return &pgproto3.CopyFail{Message: f[1]}
	case "CopyDone":
		return &pgproto3.CopyDone{}
	case "Flush":
		return &pgproto3.Flush{}
	case "Sync":
		return &pgproto3.Sync{}
	case "Terminate":
		return &pgproto3.Terminate{}
	}
	panic("not a message: " + line)
}

func items(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
}

func numbers[T int16 | uint32](list string) (result []T) {
	for _, item := range items(list) {
		n, _ := strconv.Atoi(item)
		result = append(result, T(n))
	}
	return result
}

func parameters(list string) (result [][]byte) {
	for _, item := range items(list) {
		value := []byte(item)
		if digits, ok := strings.CutPrefix(item, `\x`); ok {
			value, _ = hex.DecodeString(digits)
		} else if item == "NULL" {
			value = nil
		}
		result = append(result, value)
	}
	return result
}

// render shows all of a message that must not differ between servers.
func render(message pgproto3.BackendMessage) string {
	name := strings.TrimPrefix(fmt.Sprintf("%T", message), "*pgproto3.")
	switch m := message.(type) {
	case *pgproto3.ErrorResponse:
		text := fmt.Sprintf("%s %s %s", m.Severity, m.Code, m.Message)
		// Postgres gives some errors of COPY no position, where lakegate has one to offer.
		if m.Code == "42601" || m.Code == "42703" && !strings.Contains(m.Message, "of relation") {
			text += fmt.Sprintf(" at %d", m.Position)
		}
		if m.Routine == "RevalidateCachedQuery" {
			text += " in " + m.Routine
		}
		return text
	case *pgproto3.NoticeResponse:
		return fmt.Sprintf("%s %s %s", m.Severity, m.Code, m.Message)
	case *pgproto3.RowDescription:
		for _, f := range m.Fields {
			name += fmt.Sprintf(" (%s %d %d %d %d %d)", f.Name, f.TableAttributeNumber, f.DataTypeOID, f.DataTypeSize, f.TypeModifier, f.Format)
		}
		return name
	case *pgproto3.DataRow:
		for _, value := range m.Values {
			if name += " "; value == nil {
				name += "NULL"
			} else {
				name += strconv.Quote(string(value))
			}
		}
		return name
	case *pgproto3.CopyData:
		return fmt.Sprintf("%s %q", name, m.Data)
	case *pgproto3.CommandComplete:
		return string(m.CommandTag)
	case *pgproto3.ReadyForQuery:
		return "Ready " + string(m.TxStatus)
	}
	return name + strings.TrimSuffix(strings.TrimPrefix(fmt.Sprint(message), "&"), "{}")
}

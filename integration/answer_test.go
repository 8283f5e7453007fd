package integration

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// patience bounds a wait that should be short, so that a hang names its statement.
const patience = 2 * time.Minute

// A mode is a way to send a statement.
type mode string

const (
	simpleMode mode = "simple"
	textMode   mode = "text"
	binaryMode mode = "binary"
)

// An answer is all that a server said to a statement.
type answer struct {
	params    []uint32
	described []column // before execution
	results   []result // those that completed
	failure   *pgconn.PgError
	status    byte
}

// A result of COPY TO has a line in each row, and one column with no name.
type result struct {
	columns []column
	rows    []row
	tag     string
}

type column struct {
	name     string
	oid      uint32
	modifier int32
	format   int16
}

type row [][]byte

// An encoder turns a parameter's text into the binary form of a type.
type encoder func(ctx context.Context, text []byte, oid uint32) ([]byte, error)

// ask sends a statement. An error means that the conversation broke down.
func ask(ctx context.Context, conn *pgconn.PgConn, s statement, m mode, encode encoder) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	x := exchange{conn: conn, copyData: s.copyData}
	if m == simpleMode && s.params == nil {
		err := x.roundTrip(ctx, &pgproto3.Query{String: s.sql})
		return x.answer, err
	}

	x.afterCopy = []pgproto3.FrontendMessage{&pgproto3.Sync{}}
	err := x.roundTrip(ctx, &pgproto3.Parse{Query: s.sql}, &pgproto3.Describe{ObjectType: 'S'}, &pgproto3.Sync{})
	if err != nil || x.failure != nil {
		return x.answer, err
	}
	x.described, x.open = x.open.columns, result{}

	bind := &pgproto3.Bind{}
	for i, value := range s.params {
		format := int16(pgproto3.TextFormat)
		if m == binaryMode && i < len(x.params) {
			// Text that is invalid for its type has no binary form, and goes as it is.
			if encoded, err := encode(ctx, value, x.params[i]); err == nil {
				value, format = encoded, pgproto3.BinaryFormat
			}
		}
		bind.Parameters, bind.ParameterFormatCodes = append(bind.Parameters, value), append(bind.ParameterFormatCodes, format)
	}
	if m == binaryMode {
		bind.ResultFormatCodes = []int16{pgproto3.BinaryFormat}
	}
	err = x.roundTrip(ctx, bind, &pgproto3.Describe{ObjectType: 'P'}, &pgproto3.Execute{}, &pgproto3.Sync{})
	return x.answer, err
}

// An exchange gathers an answer.
type exchange struct {
	answer
	conn      *pgconn.PgConn
	copyData  string
	afterCopy []pgproto3.FrontendMessage
	open      result
}

func (x *exchange) send(messages ...pgproto3.FrontendMessage) error {
	for _, message := range messages {
		x.conn.Frontend().Send(message)
	}
	return x.conn.Frontend().Flush()
}

// roundTrip sends messages and reads up to ReadyForQuery.
func (x *exchange) roundTrip(ctx context.Context, messages ...pgproto3.FrontendMessage) error {
	if err := x.send(messages...); err != nil {
		return err
	}
	for {
		message, err := x.conn.ReceiveMessage(ctx)
		if fatal, ok := errors.AsType[*pgconn.PgError](err); ok {
			x.failure = fatal
			return nil
		}
		if err != nil {
			return err
		}
		switch message := message.(type) {
		case *pgproto3.ParameterDescription:
			for _, oid := range message.ParameterOIDs {
				x.params = append(x.params, comparableOID(oid))
			}
		case *pgproto3.RowDescription:
			for _, f := range message.Fields {
				x.open.columns = append(x.open.columns, column{string(f.Name), comparableOID(f.DataTypeOID), f.TypeModifier, f.Format})
			}
		case *pgproto3.DataRow:
			values := make(row, len(message.Values))
			for i, value := range message.Values {
				values[i] = bytes.Clone(value)
			}
			x.open.rows = append(x.open.rows, values)
		case *pgproto3.CopyInResponse:
			data := []pgproto3.FrontendMessage{&pgproto3.CopyData{Data: []byte(x.copyData)}, &pgproto3.CopyDone{}}
			if err := x.send(append(data, x.afterCopy...)...); err != nil {
				return err
			}
		case *pgproto3.CopyOutResponse:
			x.open.columns = []column{{}}
		case *pgproto3.CopyData:
			x.open.rows = append(x.open.rows, row{bytes.Clone(message.Data)})
		case *pgproto3.CommandComplete:
			x.open.tag = string(message.CommandTag)
			x.results, x.open = append(x.results, x.open), result{}
		case *pgproto3.EmptyQueryResponse:
			x.results = append(x.results, result{})
		case *pgproto3.ErrorResponse:
			x.failure = pgconn.ErrorResponseToPgError(message)
		case *pgproto3.ReadyForQuery:
			x.status = message.TxStatus
			return nil
		}
	}
}

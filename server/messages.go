package server

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/session"
)

// handle answers one message. It returns an error only to end the connection.
func (c *conn) handle(message pgproto3.FrontendMessage) error {
	endsExchange := false
	switch message.(type) {
	case *pgproto3.Terminate:
		return errClientGone
	case *pgproto3.Sync:
		c.skipping, endsExchange = false, true
	case *pgproto3.Query, *pgproto3.FunctionCall:
		endsExchange = true
	}
	if c.skipping {
		return nil
	}
	if err := c.answer(message); err != nil {
		if c.ctx.Err() != nil {
			return context.Cause(c.ctx)
		}
		c.session.Fail()
		c.sendError("ERROR", err)
		c.skipping = !endsExchange
	}
	if endsExchange {
		return c.ready()
	}
	return c.out.err
}

func (c *conn) answer(message pgproto3.FrontendMessage) error {
	if err := c.decodeText(message); err != nil {
		return err
	}
	c.watch.start()
	defer c.watch.stop()
	switch m := message.(type) {
	case *pgproto3.Query:
		defer c.observe(time.Now())
		return c.session.Query(m.String)
	case *pgproto3.Parse:
		return c.parse(m)
	case *pgproto3.Bind:
		return c.bind(m)
	case *pgproto3.Describe:
		return c.describe(m)
	case *pgproto3.Execute:
		defer c.observe(time.Now())
		return c.session.Execute(m.Portal, int64(int32(m.MaxRows)))
	case *pgproto3.Close:
		return c.close(m)
	case *pgproto3.Flush:
		return c.out.flush()
	case *pgproto3.Sync:
		return c.session.Sync()
	}
	return pgerr.Unsupported("the function call protocol")
}

func (c *conn) observe(start time.Time) {
	c.server.metrics.duration.Observe(time.Since(start).Seconds())
}

func (c *conn) ready() error {
	c.reportSettings()
	c.out.send(&pgproto3.ReadyForQuery{TxStatus: c.session.Ready()})
	return c.out.flush()
}

func (c *conn) reportSettings() {
	c.session.ReportSettings(func(name, value string) {
		c.out.send(&pgproto3.ParameterStatus{Name: name, Value: c.encodeText(value)})
	})
}

func (c *conn) parse(m *pgproto3.Parse) error {
	err := c.session.Parse(m.Name, m.Query, convertOIDs[types.OID](m.ParameterOIDs))
	if err == nil {
		c.out.send(&pgproto3.ParseComplete{})
	}
	return err
}

func (c *conn) bind(m *pgproto3.Bind) error {
	err := c.session.Bind(session.Binding{
		Portal:        m.DestinationPortal,
		Statement:     m.PreparedStatement,
		Params:        m.Parameters,
		ParamFormats:  m.ParameterFormatCodes,
		ResultFormats: m.ResultFormatCodes,
	})
	if err == nil {
		c.out.send(&pgproto3.BindComplete{})
	}
	return err
}

func (c *conn) describe(m *pgproto3.Describe) (err error) {
	var shape session.Shape
	switch m.ObjectType {
	case 'S':
		shape, err = c.session.DescribeStatement(m.Name)
	case 'P':
		shape, err = c.session.DescribePortal(m.Name)
	default:
		err = pgerr.New(pgerr.ProtocolViolation, "invalid DESCRIBE message subtype %d", m.ObjectType)
	}
	if err == nil {
		c.Columns(shape)
	}
	return err
}

func (c *conn) close(m *pgproto3.Close) error {
	switch m.ObjectType {
	case 'S':
		c.session.CloseStatement(m.Name)
	case 'P':
		c.session.ClosePortal(m.Name)
	default:
		return pgerr.New(pgerr.ProtocolViolation, "invalid CLOSE message subtype %d", m.ObjectType)
	}
	c.out.send(&pgproto3.CloseComplete{})
	return nil
}

func convertOIDs[To, From ~uint32](oids []From) []To {
	converted := make([]To, len(oids))
	for i, oid := range oids {
		converted[i] = To(oid)
	}
	return converted
}

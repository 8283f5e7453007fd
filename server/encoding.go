package server

import (
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/lakegate/lakegate/internal/types"
)

// decodeText converts the SQL and the names in a message from the client's encoding.
func (c *conn) decodeText(message pgproto3.FrontendMessage) (err error) {
	var texts []*string
	switch m := message.(type) {
	case *pgproto3.Query:
		texts = []*string{&m.String}
	case *pgproto3.Parse:
		texts = []*string{&m.Name, &m.Query}
	case *pgproto3.Bind:
		texts = []*string{&m.DestinationPortal, &m.PreparedStatement}
	case *pgproto3.Describe:
		texts = []*string{&m.Name}
	case *pgproto3.Execute:
		texts = []*string{&m.Portal}
	case *pgproto3.Close:
		texts = []*string{&m.Name}
	}
	for _, text := range texts {
		if *text, err = c.session.Charset().Decode(*text); err != nil {
			return err
		}
		if err := types.CheckText(*text); err != nil {
			return err
		}
	}
	return nil
}

// encodeText converts a name or a message to the client's encoding.
func (c *conn) encodeText(text string) string {
	if text = fieldText(text); c.session == nil {
		return text
	}
	return c.session.Charset().Approximate(text)
}

package session

import (
	"context"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/pgerr"
)

func (s *Session) discard(target pg.DiscardMode) *command {
	tag := strings.ReplaceAll(target.String(), "_", " ")
	return utility(tag, func() error {
		if target != pg.DiscardMode_DISCARD_ALL {
			return nil // a session holds no plan, sequence value or temporary table
		}
		if err := s.txn.requireAlone(tag); err != nil {
			return err
		}
		s.deallocateAll()
		s.settings.resetAll()
		return s.commit()
	})
}

func (s *Session) deallocate(statement *pg.DeallocateStmt) *command {
	if statement.Isall {
		return utility("DEALLOCATE ALL", func() error {
			s.deallocateAll()
			return nil
		})
	}
	return utility("DEALLOCATE", func() error {
		_, err := s.findStatement(statement.Name)
		s.CloseStatement(statement.Name)
		return err
	})
}

// deallocateAll spares the unnamed statement, as Postgres does.
func (s *Session) deallocateAll() {
	for name := range s.statements {
		if name != "" {
			s.CloseStatement(name)
		}
	}
}

// closeCursor is CLOSE; an empty name means ALL. Cursors and portals share their names.
func (s *Session) closeCursor(name string) *command {
	return &command{run: func(_ context.Context, running *portal) (string, error) {
		if name == "" {
			for name, p := range s.portals {
				if p != running {
					s.ClosePortal(name)
				}
			}
			return "CLOSE CURSOR ALL", nil
		}
		if s.portals[name] == nil {
			return "", pgerr.New(pgerr.InvalidCursorName, `cursor "%s" does not exist`, name)
		}
		s.ClosePortal(name)
		return "CLOSE CURSOR", nil
	}}
}

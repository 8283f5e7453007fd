package session

import (
	"context"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
)

func (s *Session) discard(target pg.DiscardMode) *command {
	tag := strings.ReplaceAll(target.String(), "_", " ")
	return &command{run: func(ctx context.Context, _ *portal) (string, error) {
		switch target {
		case pg.DiscardMode_DISCARD_ALL:
			return tag, s.discardAll(tag)
		case pg.DiscardMode_DISCARD_TEMP:
			return tag, s.discardTemporary(ctx)
		case pg.DiscardMode_DISCARD_SEQUENCES:
			s.sequences.forget()
		}
		return tag, nil // a session holds no plan
	}}
}

func (s *Session) discardAll(tag string) error {
	if err := s.txn.requireAlone(tag); err != nil {
		return err
	}
	s.closePortals(nil)
	s.deallocateAll()
	s.settings.discard()
	s.locks.UnlockAll()
	s.sequences.forget()
	defer s.config.Lake.Forget(&s.temporaries)
	return s.commit(s.ctx)
}

func (s *Session) discardTemporary(ctx context.Context) error {
	if _, err := s.currentView(ctx); err != nil {
		return err
	}
	return s.dropTemporary(func(*catalog.Relation) bool { return true })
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
			s.closePortals(func(p *portal) bool { return p == running })
			return "CLOSE CURSOR ALL", nil
		}
		if s.portals[name] == nil {
			return "", errNoCursor(name)
		}
		s.ClosePortal(name)
		return "CLOSE CURSOR", nil
	}}
}

package session

import (
	"context"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake"
)

var errTransactionFailed = pgerr.New(pgerr.InFailedSQLTransaction,
	"current transaction is aborted, commands ignored until end of transaction block")

type transactionState uint8

const (
	noTransaction transactionState = iota
	implicit                       // commits at the end of the simple query, or at Sync
	inBlock                        // after BEGIN
	failedBlock                    // rolled back to its latest savepoint or wholly, and waiting for the client to say so
)

// transaction is the state of the current transaction; the zero value is none.
type transaction struct {
	state transactionState
	start types.Instant
	// several marks a simple query of more than one statement, which counts as a block even without BEGIN.
	several bool
	// pipelined says that a portal has run to its end, with no Sync since.
	pipelined bool

	// lake is nil, and so is firstCatalog, until a statement needs a snapshot.
	lake         *lake.Txn
	firstCatalog *catalog.Catalog

	savepoints []savepoint

	// started counts the statements so far, and repeatable describes the latest. only is set while there is just one.
	started    int
	repeatable bool
	only       attempt
	// failedModes are the modes that a failed block had, for AND CHAIN.
	failedModes modes
}

func (t *transaction) admits(c *command) bool {
	return t.state != failedBlock || c != nil && c.endsBlock
}

func (t *transaction) isBlock() bool { return t.state != implicit || t.several }

// InTransaction reports whether ending the session now would abandon work.
func (s *Session) InTransaction() bool { return s.txn.state == implicit || s.txn.state == inBlock }

// Sync commits what has run outside a transaction block.
func (s *Session) Sync() error {
	s.statementStart = time.Time{}
	return s.request(s.commitImplicit)
}

// Fail rolls back after an error. A transaction block then refuses statements until the client ends it.
func (s *Session) Fail() {
	switch s.txn.state {
	case noTransaction, implicit:
		s.rollback()
	case inBlock:
		s.txn.state, s.txn.failedModes = failedBlock, s.settings.modes()
		if last := len(s.txn.savepoints) - 1; last < 0 || s.undoSince(&s.txn.savepoints[last]) != nil {
			s.discardWork()
			s.txn = transaction{state: failedBlock, failedModes: s.txn.failedModes}
		}
	}
}

func (s *Session) ensureTransaction() {
	if s.txn.state == noTransaction {
		s.txn = transaction{state: implicit, start: s.requestStart}
	}
}

// discardWork undoes the transaction's effects. Its portals keep their names.
func (s *Session) discardWork() {
	for _, p := range s.portals {
		if !p.held {
			p.close()
		}
	}
	if s.txn.lake != nil {
		s.txn.lake.Rollback()
	}
	s.locks.ReleaseSince(0)
	s.settings.rollback()
	s.view = nil
}

func (s *Session) rollback() {
	s.discardWork()
	s.closePortals(func(p *portal) bool { return p.held })
	s.txn = transaction{}
}

func (s *Session) commitLake() error {
	if s.txn.firstCatalog != nil {
		if err := s.dropTemporary(func(r *catalog.Relation) bool { return r.OnCommit == catalog.DropTable }); err != nil {
			return err
		}
	}
	s.txn.lake.SetMessage(s.settings.now().text(messageSetting))
	return s.txn.lake.Commit(s.ctx)
}

// commit ends the transaction, whatever the result. ctx covers the reading of held cursors, and deferred checks.
// Neither a cancel nor a timeout interrupts the rest, since the client must learn what happened.
func (s *Session) commit(ctx context.Context) error {
	err := s.detachCursors(ctx)
	if err == nil && s.txn.lake != nil {
		err = s.txn.lake.CheckDeferred(ctx)
	}
	if err != nil {
		s.rollback()
		return err
	}
	s.closePortals(func(p *portal) bool { return p.held || p.options.has(holdCursor) && !p.closed() })
	if s.txn.lake != nil {
		if err := s.commitLake(); err != nil {
			s.rollback()
			return err
		}
	}
	for _, p := range s.portals {
		p.held = true
	}
	s.locks.ReleaseSince(0)
	s.settings.commit()
	s.txn, s.view = transaction{}, nil
	return nil
}

func (s *Session) transactionControl(control *pg.TransactionStmt) (*command, error) {
	switch control.Kind {
	case pg.TransactionStmtKind_TRANS_STMT_BEGIN:
		return utility("BEGIN", func() error { return s.begin(control.Options) }), nil
	case pg.TransactionStmtKind_TRANS_STMT_START:
		return utility("START TRANSACTION", func() error { return s.begin(control.Options) }), nil
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT:
		return s.end("COMMIT", control.Chain), nil
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:
		return s.end("ROLLBACK", control.Chain), nil
	case pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT:
		return utility("SAVEPOINT", func() error { return s.savepoint(control.SavepointName) }), nil
	case pg.TransactionStmtKind_TRANS_STMT_RELEASE:
		return utility("RELEASE", func() error { return s.release(control.SavepointName) }), nil
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		rollback := utility("ROLLBACK", func() error { return s.rollbackTo(control.SavepointName) })
		rollback.endsBlock = true
		return rollback, nil
	}
	return nil, pgerr.Unsupported("two-phase commit")
}

func (s *Session) begin(options []*pg.Node) error {
	if s.txn.state == inBlock {
		s.warn(pgerr.New(pgerr.ActiveSQLTransaction, "there is already a transaction in progress"))
	}
	if err := s.setModes("", options, true); err != nil {
		return err
	}
	s.txn.state = inBlock
	return nil
}

// end is COMMIT or ROLLBACK, as verb says.
func (s *Session) end(verb string, chain bool) *command {
	return &command{endsBlock: true, run: func(ctx context.Context, _ *portal) (string, error) {
		tag, modes := verb, s.settings.modes()
		switch {
		case s.txn.state == failedBlock:
			tag, modes = "ROLLBACK", s.txn.failedModes
		case s.txn.state == implicit && chain:
			return "", errOutsideBlock(verb + " AND CHAIN")
		case s.txn.state == implicit:
			s.warn(pgerr.New(pgerr.NoActiveSQLTransaction, "there is no transaction in progress"))
		}
		if tag == "ROLLBACK" {
			s.rollback()
		} else if err := s.commit(ctx); err != nil {
			return "", err
		}
		if chain {
			s.ensureTransaction()
			s.txn.state, s.txn.several = inBlock, true
			s.settings.restoreModes(modes)
		}
		return tag, nil
	}}
}

// requireAlone refuses a statement that cannot be part of a larger transaction.
func (t *transaction) requireAlone(statement string) error {
	switch {
	case t.isBlock():
		return pgerr.New(pgerr.ActiveSQLTransaction, "%s cannot run inside a transaction block", statement)
	case t.pipelined:
		return pgerr.New(pgerr.ActiveSQLTransaction, "%s cannot be executed within a pipeline", statement)
	}
	return nil
}

func errOutsideBlock(statement string) *pgerr.Error {
	return pgerr.New(pgerr.NoActiveSQLTransaction, "%s can only be used in transaction blocks", statement)
}

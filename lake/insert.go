package lake

import (
	"context"
	"slices"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/lake/stage"
)

// manyRows is the size of input beyond which a write goes straight to files, as trying memory first would cost too much.
const manyRows = 100_000

// Execute runs a statement that changes or locks rows, and returns the count for its command tag. The result is nil
// if the statement has none; otherwise it is as Query's. On an error nothing is staged and no lock is kept.
func (t *Txn) Execute(ctx context.Context, statement *plan.Statement) (count int64, result *Result, err error) {
	write, ok := statement.Steps[0].(*plan.Write)
	if !ok || len(statement.Steps) > 1 || write.Action != plan.Insert || statement.Result != nil || len(write.Table.Constraints) > 0 {
		return 0, nil, pgerr.Unsupported("this kind of write")
	}
	count, err = t.insert(ctx, write)
	return count, nil, err
}

// Truncate deletes the rows of each table in its scope. Foreign keys do not react, and must hold afterwards.
func (t *Txn) Truncate(ctx context.Context, tables []*plan.TableRead) error {
	return pgerr.Unsupported("TRUNCATE")
}

func (t *Txn) insert(ctx context.Context, write *plan.Write) (count int64, err error) {
	target, _, err := t.slice(&plan.TableRead{Table: write.Table, Scope: write.Scope})
	if err != nil {
		return 0, err
	}
	if !write.Scope.All && target.Table.Tenant < 0 {
		return 0, pgerr.New(pgerr.InsufficientPrivilege, "permission denied for table %s", write.Table.Name)
	}
	query, small, err := t.survey(ctx, write.Query)
	if err != nil {
		return 0, err
	}
	s, err := t.prepare(ctx, query)
	if err != nil {
		return 0, err
	}
	defer s.close()
	check := stage.NewCheck(write, t.catalog.Schema(write.Table.Schema).Name, target.Table)
	err = s.run(func(sql string) (err error) {
		if small {
			rows, err := s.collect(check.Context(ctx), "SELECT * FROM "+check.Wrap(sql))
			if err != nil {
				return err
			}
			if rows != nil {
				count = int64(len(rows.Rows))
				return t.stage.AddRows(ctx, write.Table.OID, target.Table, rows)
			}
		}
		count, err = t.stage.AddFiles(ctx, s.conn, write.Table.OID, check, check.Wrap(sql))
		return err
	})
	if err != nil {
		return 0, err
	}
	s.started()
	return count, nil
}

// survey reports whether the query's input is small. If so, the query that it returns can be run more than once.
func (t *Txn) survey(ctx context.Context, query *plan.Query) (surveyed *plan.Query, small bool, err error) {
	copied := *query
	copied.Reads, small = slices.Clone(query.Reads), true
	for i, read := range query.Reads {
		switch read := read.(type) {
		case *plan.RowsRead:
			open, all, err := stage.ReadAhead(read.Open())
			if err != nil {
				return nil, false, err
			}
			copied.Reads[i], small = &plan.RowsRead{Columns: read.Columns, Open: open}, small && all
		case *plan.TableRead:
			slice, _, err := t.slice(read)
			if err != nil || slice.Version == nil {
				continue // prepare reports the error
			}
			layout, err := t.lake.db.Layout(ctx, slice)
			if err != nil {
				return nil, false, err
			}
			small = small && layout.Size(slice.Tenant).Rows <= manyRows
		default:
			small = false
		}
	}
	return &copied, small, nil
}

// collect returns a query's rows, or nil if they do not fit in memory.
func (s *statement) collect(ctx context.Context, sql string) (*stage.Buffer, error) {
	stream, err := s.conn.Query(ctx, sql)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	rows := &stage.Buffer{}
	for {
		chunk, err := stream.Next()
		if chunk == nil {
			return rows, err
		}
		for row := range chunk.Len {
			if !rows.Add(chunk.AppendRow(nil, row)) {
				return nil, nil
			}
		}
	}
}

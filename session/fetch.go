package session

import (
	"context"
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// fetch is FETCH or MOVE.
func (s *Session) fetch(tree *pg.FetchStmt) *command {
	shape := func(context.Context) (Shape, error) {
		if source := s.portals[tree.Portalname]; source != nil && !tree.Ismove {
			return Shape{HasRows: true, Columns: source.shape.Columns}, nil
		}
		return Shape{}, nil
	}
	return &command{shape: shape, run: func(ctx context.Context, p *portal) (string, error) {
		source, err := s.findCursor(ctx, tree.Portalname, p)
		if err != nil {
			return "", err
		}
		p.reads = source
		defer source.obey(ctx)()
		run, err := source.cursor.approach(ctx, tree.Direction, tree.HowMany)
		if err != nil {
			return "", err
		}
		if tree.Ismove {
			moved, err := source.cursor.seek(ctx, offsetBy(source.cursor.position, run.direction*run.count))
			return countTag("MOVE", moved), err
		}
		// In the extended protocol, the formats of Bind override BINARY.
		if columns := source.shape.Columns; p.simple {
			p.shape = Shape{HasRows: true, Columns: columns, Binary: slices.Repeat([]bool{source.options.has(binaryCursor)}, len(columns))}
		} else if !p.shape.HasRows || !sameTypes(columns, p.shape.Columns) {
			return "", errResultChanged
		}
		view, err := s.currentView(ctx)
		if err != nil {
			return "", err
		}
		p.tenant, p.scoped = source.tenant, source.scoped
		p.rows = &cursorRows{stride: run, cursor: source.cursor, verb: "FETCH", encoder: valueEncoder{shape: p.shape, style: view.Style}}
		return "", nil
	}}
}

// findCursor returns a portal that the session may read, with a cursor, which one of the protocol gets only now.
func (s *Session) findCursor(ctx context.Context, name string, fetching *portal) (*portal, error) {
	p := s.portals[name]
	switch {
	case p == nil:
		return nil, errNoCursor(name)
	case p == fetching, p.closed(), !p.shape.HasRows, p.cursor == nil && !p.statement.command.hasRows:
		return nil, errCannotRun(name)
	case p.started():
		if err := s.checkResume(ctx, p); err != nil {
			return nil, err
		}
	default:
		if _, err := s.start(ctx, p); err != nil {
			p.close()
			return nil, err
		}
	}
	if p.cursor == nil {
		view, err := s.currentView(ctx)
		if err != nil {
			return nil, err
		}
		s.attachCursor(p, view.Style)
	}
	return p, nil
}

// approach moves to where the rows of a FETCH begin, and returns them as a stride. ALL is the greatest count.
func (c *cursor) approach(ctx context.Context, direction pg.FetchDirection, count int64) (stride, error) {
	var target int64
	switch {
	case direction == pg.FetchDirection_FETCH_ABSOLUTE && count >= 0:
		target = count
	case direction == pg.FetchDirection_FETCH_ABSOLUTE:
		if !c.scrolls {
			return stride{}, errForwardOnly
		}
		if err := c.detach(ctx); err != nil {
			return stride{}, err
		}
		target = c.rows.End() + count
	case count == 0 && !c.onRow():
		return stride{}, nil
	case count == 0, direction == pg.FetchDirection_FETCH_RELATIVE:
		target = offsetBy(c.position, count)
	case (direction == pg.FetchDirection_FETCH_FORWARD) == (count > 0):
		return stride{1, max(count, -count)}, nil
	case !c.scrolls:
		return stride{}, errForwardOnly
	default:
		return stride{-1, max(count, -count)}, nil
	}
	return c.approachRow(ctx, target)
}

// approachRow moves to just before one row.
func (c *cursor) approachRow(ctx context.Context, target int64) (stride, error) {
	if !c.scrolls && target <= c.position && (c.position > 0 || target < 0) {
		return stride{}, errForwardOnly
	}
	_, err := c.seek(ctx, target-1)
	if target < 1 {
		return stride{}, err
	}
	return stride{1, 1}, err
}

// offsetBy adds to a position without overflow.
func offsetBy(position, offset int64) int64 { return position + min(offset, math.MaxInt64-position) }

func errCannotRun(name string) error {
	return pgerr.New(pgerr.ObjectNotInPrerequisiteState, `portal "%s" cannot be run`, name)
}

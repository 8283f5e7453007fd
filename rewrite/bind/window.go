package bind

import (
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
	"github.com/lakegate/lakegate/rewrite/funcs/datetime"
)

// window is a bound window definition. frame is nil for the default one.
type window struct {
	partition, order []*bound.Expr
	frame            *bound.Expr
}

// The bits of WindowDef.FrameOptions, in the order in which SQL spells them.
const (
	frameStated      = 0x1
	frameRange       = 0x2
	frameGroups      = 0x8
	frameStartOffset = 0x800 | 0x2000
	frameEndOffset   = 0x1000 | 0x4000
)

var frameWords = []struct {
	bit   int32
	words string
}{
	{frameRange, "RANGE"}, {0x4, "ROWS"}, {frameGroups, "GROUPS"},
	{0x20, " BETWEEN UNBOUNDED PRECEDING"}, {0x200, " BETWEEN CURRENT ROW"}, {0x800, " BETWEEN %s PRECEDING"}, {0x2000, " BETWEEN %s FOLLOWING"},
	{0x100, " AND UNBOUNDED FOLLOWING"}, {0x400, " AND CURRENT ROW"}, {0x1000, " AND %s PRECEDING"}, {0x4000, " AND %s FOLLOWING"},
	{0x8000, " EXCLUDE CURRENT ROW"}, {0x10000, " EXCLUDE GROUP"}, {0x20000, " EXCLUDE TIES"},
}

func (b *Binder) defineWindows(definitions []*pg.Node) {
	for _, entry := range definitions {
		definition := entry.GetWindowDef()
		if b.level.windows[definition.Name] != nil {
			fail(definition.Location, pgerr.WindowingError, `window "%s" is already defined`, definition.Name)
		}
		if b.level.windows == nil {
			b.level.windows = map[string]*window{}
		}
		b.level.windows[definition.Name] = b.window(definition)
	}
}

func (b *Binder) namedWindow(name string, at int32) *window {
	w := b.level.windows[name]
	if w == nil {
		fail(at, pgerr.UndefinedObject, `window "%s" does not exist`, name)
	}
	return w
}

func (b *Binder) windowCall(call *bound.Expr, over *pg.WindowDef) *bound.Expr {
	if inner := bound.Find(call, b.level.ownsWindow); inner != nil {
		fail(inner.Location, pgerr.WindowingError, "window function calls cannot be nested")
	}
	if inner := bound.Find(call, b.level.ownsSet); inner != nil {
		fail(inner.Location, pgerr.FeatureNotSupported, "window function calls cannot contain set-returning function calls")
	}
	if b.level.hasWindows = true; !b.level.clause.windows {
		fail(call.Location, pgerr.WindowingError, "window functions are not allowed in %s", b.level.clause.name)
	}
	var w *window
	if over.Name != "" {
		w = b.namedWindow(over.Name, over.Location)
	} else {
		w = b.window(over)
	}
	parts := slices.Concat(w.partition, w.order)
	if w.frame != nil {
		parts = append(parts, w.frame)
	}
	call.Args = append(call.Args, node(bound.Over, call.Type, parts...))
	b.spendOn(call) // a named window is spelled out for each call
	return call
}

func (b *Binder) window(definition *pg.WindowDef) *window {
	defer b.in(clause{name: "window definitions", aggregates: true})()
	w := &window{
		partition: mapped(definition.PartitionClause, func(key *pg.Node) *bound.Expr {
			e := b.known(b.expr(key))
			checkEquality(e)
			return e
		}),
		order: mapped(definition.OrderClause, func(key *pg.Node) *bound.Expr {
			return b.sortBy(key.GetSortBy(), b.expr(key.GetSortBy().Node))
		}),
	}
	if name := definition.Refname; name != "" {
		base := b.namedWindow(name, definition.Location)
		switch {
		case len(w.partition) > 0:
			fail(definition.Location, pgerr.WindowingError, `cannot override PARTITION BY clause of window "%s"`, name)
		case len(w.order) > 0 && len(base.order) > 0:
			fail(definition.Location, pgerr.WindowingError, `cannot override ORDER BY clause of window "%s"`, name)
		case base.frame != nil:
			fail(definition.Location, pgerr.WindowingError, `cannot copy window "%s" because it has a frame clause`, name)
		}
		w.partition, w.order = base.partition, append(w.order, base.order...)
	}
	if definition.FrameOptions&frameStated != 0 {
		w.frame = b.frame(definition, w)
	}
	return w
}

func (b *Binder) frame(definition *pg.WindowDef, w *window) *bound.Expr {
	options, order := definition.FrameOptions, w.order
	switch {
	case options&frameRange != 0 && options&(frameStartOffset|frameEndOffset) != 0 && len(order) != 1:
		fail(definition.Location, pgerr.WindowingError, "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column")
	case options&frameGroups != 0 && len(order) == 0:
		fail(definition.Location, pgerr.WindowingError, "GROUPS mode requires an ORDER BY clause")
	}
	frame, text := node(bound.Frame, unknownType), ""
	for _, part := range frameWords {
		if options&part.bit != 0 {
			text += part.words
		}
	}
	frame.Value = text
	for i, offset := range []*pg.Node{definition.StartOffset, definition.EndOffset} {
		if offset == nil {
			continue
		}
		var e *bound.Expr
		if options&frameRange != 0 {
			e = b.rangeOffset(b.count(offset, "RANGE"), order[0].Type.OID)
		} else {
			e = b.require(b.count(offset, "ROWS"), types.Int8, "ROWS")
			if n, known := e.Value.(int64); known && e.Op == bound.Const { // the engine adds it to a position unchecked
				e = bigint(min(n, math.MaxInt64/2))
			}
		}
		if options&frameRange != 0 && isSpanLike(order[0].Type.OID) {
			e, w.order = b.inMicroseconds(e, order[0])
		}
		frame.Args = append(frame.Args, b.checkOffset(e, []string{"starting", "ending"}[i]))
	}
	return frame
}

var offsetTypes = map[types.OID]types.OID{
	types.Int2: types.Int8, types.Int4: types.Int8, types.Int8: types.Int8, types.Numeric: types.Numeric,
	types.Float4: types.Float8, types.Float8: types.Float8,
	types.Time: types.Interval, types.Interval: types.Interval, types.Date: types.Interval, types.Timestamp: types.Interval, types.TimestampTZ: types.Interval,
}

func (b *Binder) rangeOffset(e *bound.Expr, sorted types.OID) *bound.Expr {
	oid := offsetTypes[sorted]
	if oid == 0 || !funcs.CanCast(e.Type.OID, oid, funcs.Implicit) {
		fail(e.Location, pgerr.FeatureNotSupported,
			"RANGE with offset PRECEDING/FOLLOWING is not supported for column type %s and offset type %s", sorted, e.Type.OID)
	}
	e = b.coerce(e, oid)
	// The engine counts days in UTC.
	if span, known := e.Value.(types.Span); sorted == types.TimestampTZ && e.Op != bound.Param && (!known || span.Months != 0 || span.Days != 0) {
		if _, fixed := types.FixedOffset(b.Env.Style.Location()); !fixed || span.Months != 0 && b.Env.Style.Now.Offset(b.Env.Style.Location()) != 0 {
			check(pgerr.Unsupported("RANGE by days or months over timestamptz, in this time zone,").
				WithHint("Order by the value AT TIME ZONE, or give the offset in hours."), e.Location)
		}
	}
	return e
}

func isSpanLike(oid types.OID) bool { return oid == types.Time || oid == types.Interval }

// inMicroseconds turns a RANGE over times or intervals into one over integers, which neither wrap at midnight nor have fields.
func (b *Binder) inMicroseconds(offset, key *bound.Expr) (_ *bound.Expr, order []*bound.Expr) {
	if key.Type.OID == types.Time {
		span, known := offset.Value.(types.Span)
		if known && offset.Op == bound.Const { // days and months do not move a time
			offset = constant(types.Span{Micros: span.Micros}, types.Interval)
		} else if !offset.IsLeaf() {
			refuse(offset.Location, "RANGE over time with an offset that is not a constant")
		}
	}
	value := node(bound.Micros, bigintType, b.coerce(key.Args[0], types.Interval))
	return node(bound.Micros, bigintType, offset), []*bound.Expr{sortKey(value, key.Value.(bound.Direction))}
}

func (b *Binder) checkOffset(e *bound.Expr, which string) *bound.Expr {
	absent := pgerr.New(pgerr.NullValueNotAllowed, "frame %s offset must not be null", which)
	negative := pgerr.New(pgerr.InvalidPrecedingOrFollowingSize, "frame %s offset must not be negative", which)
	if span, isSpan := e.Value.(types.Span); isSpan && datetime.Sign(span) >= 0 {
		return e
	}
	if f, isFloat := e.Value.(float64); isFloat && math.IsNaN(f) {
		return raise(negative, e.Type)
	} else if math.IsInf(f, 1) {
		check(pgerr.Unsupported("an infinite offset in RANGE").WithHint("Use UNBOUNDED."), e.Location)
	}
	e = b.notNegative(e, negative)
	if e.Op == bound.Const && e.Value != nil {
		return e
	}
	return node(bound.Coalesce, e.Type, e, raise(absent, e.Type))
}

package print

import (
	"github.com/lakegate/lakegate/rewrite/bound"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

// Postgres runs a recursive query only as far as its rows are read, so one with no end may stand under LIMIT or EXISTS.
// The engine does that for one reader with a LIMIT. For any other, a bound on the work turns the endless loop into an error.

// mayStopEarly notes, until its result is called, that not all rows of what is printed need be read.
func (p *printer) mayStopEarly(may bool) (restore func()) {
	outer := p.stopsEarly
	p.stopsEarly = outer || may
	return func() { p.stopsEarly = outer }
}

func (p *printer) noteRead(cte *bound.CTE) {
	p.wanted[cte] = true
	if p.stopsEarly {
		p.readInPart[cte] = true
	}
	if cte.Recursive {
		p.recursiveReads++
	}
}

func (p *printer) exists(query *bound.Select) string {
	defer p.mayStopEarly(true)()
	before := p.recursiveReads
	sql := p.query(query)
	if p.recursiveReads == before {
		return "(EXISTS (" + sql + "))"
	}
	return "((SELECT true FROM (" + sql + ")" + p.alias(nil) + " LIMIT 1) IS NOT NULL)"
}

// boundedTerm counts the work of a recursive query's second term.
func (p *printer) boundedTerm(term *bound.Select) string {
	return "SELECT * FROM (" + p.query(term) + ")" + p.alias(nil) + " WHERE " + funcs.RecursionStep()
}

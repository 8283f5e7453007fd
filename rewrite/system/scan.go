package system

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/funcs"
	"github.com/lakegate/lakegate/rewrite/funcs/pattern"
)

// few is a number of rows that costs the engine next to nothing.
const few = 256

// Scan is one query's read of a system relation. It leaves out rows that cannot matter, so that a
// question about one table does not cost the engine a pass over all. The engine still applies every condition.
type Scan struct {
	Read *plan.RowsRead

	positions []int
	whole     *rowSet
	kept      [][]types.Value
}

// NewScan reads some columns of a system relation, or of the one row of a sequence.
func NewScan(env *funcs.Env, relation *catalog.Relation, positions []int, filters []plan.Filter) (*Scan, error) {
	if len(positions) == 0 {
		positions = []int{0}
	}
	whole, err := rowsOf(env, relation, positions)
	if err != nil {
		return nil, err
	}
	s := &Scan{positions: positions, whole: whole}
	s.Read = &plan.RowsRead{
		Columns: mapped(positions, func(position int) types.Type { return columnAt(relation, position).Type }),
		Open:    func(context.Context) types.RowReader { return types.SliceReader(s.kept) },
	}
	s.keep(whole.rows)
	for _, filter := range filters {
		s.filter(filter)
	}
	return s, nil
}

func (s *Scan) keep(rows [][]types.Value) { s.kept, s.Read.Count = rows, max(len(rows), 1) }

// Alike reports whether two types' values are equal in Go just when they are in Postgres.
func Alike(a, b types.OID) bool {
	return slices.ContainsFunc([][]types.OID{
		{types.ObjectID, types.RegClass, types.RegProc}, {types.Int2, types.Int4, types.Int8}, {types.Name, types.Text}, {types.Char},
	}, func(class []types.OID) bool { return slices.Contains(class, a) && slices.Contains(class, b) })
}

func (s *Scan) filter(filter plan.Filter) {
	column := slices.Index(s.positions, filter.Column)
	switch text, _ := filter.Value.(string); {
	case column < 0 || !Alike(s.Read.Columns[column].OID, filter.Type.OID):
	case filter.Operator == "=", filter.Operator == "~~" && !strings.ContainsAny(text, `%_\`):
		s.among(column, map[types.Value]bool{filter.Value: true})
	case filter.Operator == "~~" && text != "%":
		s.where(column, func(value types.Value) bool {
			name, _ := value.(string)
			matches, err := pattern.Like(name, text)
			return matches || err != nil // which the engine will raise
		})
	}
}

func (s *Scan) where(column int, matters func(types.Value) bool) {
	var kept [][]types.Value
	for _, row := range s.kept {
		if matters(row[column]) {
			kept = append(kept, row)
		}
	}
	s.keep(kept)
}

func (s *Scan) among(column int, values map[types.Value]bool) {
	if len(s.kept) < len(s.whole.rows) {
		s.where(column, func(value types.Value) bool { return values[value] })
		return
	}
	index := s.whole.index(column)
	var places []int
	for value := range values {
		if len(places)+len(index[value]) > few+len(s.kept)/8 {
			return // too many stay for it to pay
		}
		places = append(places, index[value]...)
	}
	slices.Sort(places)
	s.keep(mapped(places, func(place int) []types.Value { return s.whole.rows[place] }))
}

// Join leaves out the rows whose column equals that of no row in another scan, if that one is small. It reports whether any went.
func (s *Scan) Join(position int, other *Scan, otherPosition int) bool {
	column, otherColumn, before := slices.Index(s.positions, position), slices.Index(other.positions, otherPosition), len(s.kept)
	if column < 0 || otherColumn < 0 || len(other.kept) > few || !Alike(s.Read.Columns[column].OID, other.Read.Columns[otherColumn].OID) {
		return false
	}
	values := map[types.Value]bool{}
	for _, row := range other.kept {
		values[row[otherColumn]] = true
	}
	s.among(column, values)
	return len(s.kept) < before
}

// rowSet holds rows that sessions share, and that must not be changed.
type rowSet struct {
	rows [][]types.Value

	mu      sync.Mutex
	indexes map[int]map[types.Value][]int
}

// index gives the places of the rows that have each value in a column.
func (r *rowSet) index(column int) map[types.Value][]int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.indexes[column] == nil {
		index := map[types.Value][]int{}
		for place, row := range r.rows {
			index[row[column]] = append(index[row[column]], place)
		}
		if r.indexes == nil {
			r.indexes = map[int]map[types.Value][]int{}
		}
		r.indexes[column] = index
	}
	return r.indexes[column]
}

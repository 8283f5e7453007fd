package bind

import (
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/rewrite/bound"
)

// input binds a reference to the statement's Input.
func (b *Binder) input() (bound.Relation, *item) {
	source := &bound.Source{Read: b.Input.Read}
	source.Columns = mapped(b.Input.Columns, func(c plan.InputColumn) *bound.Column { return b.newColumn(c.Name, c.Type) })
	fields := b.looseFields(source.Columns)
	for i, column := range b.Input.Columns {
		if value := fields[i].value; column.As.OID != 0 {
			fields[i].value = func() *bound.Expr { return b.explicit(value(), column.As, nowhere) }
		}
	}
	return source, &item{name: plan.InputName, fields: fields}
}

package bind

import (
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/rewrite/bound"
)

// supplied binds a reference to the relation that the gateway supplies.
func (b *Binder) supplied() (bound.Relation, *item) {
	source := &bound.Source{Read: b.Supplied.Read}
	source.Columns = mapped(b.Supplied.Columns, func(c plan.SuppliedColumn) *bound.Column { return b.newColumn(c.Name, c.Type) })
	fields := b.looseFields(source.Columns)
	for i, column := range b.Supplied.Columns {
		if value := fields[i].value; column.Untyped {
			fields[i].value = func() *bound.Expr { return null(unknownType) }
		} else if column.As.OID != 0 {
			fields[i].value = func() *bound.Expr { return b.explicit(value(), column.As, nowhere) }
		}
	}
	return source, &item{name: plan.SuppliedName, fields: fields}
}

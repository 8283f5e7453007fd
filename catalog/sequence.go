package catalog

// Sequence holds a sequence's options. How far it has got is outside transactions, and so not in the model.
type Sequence struct {
	Type      OID   `json:"type"`
	Start     int64 `json:"start"`
	Increment int64 `json:"increment"`
	Min       int64 `json:"min"`
	Max       int64 `json:"max"`
	Cache     int64 `json:"cache"`
	Cycle     bool  `json:"cycle,omitempty"`
	// Counter is a random name for the sequence's progress, which begins at First. A restart takes a new name.
	Counter string `json:"counter"`
	First   int64  `json:"first"`
	// Table and Column, a number, name the column that owns the sequence, if one does.
	Table  OID   `json:"table,omitempty"`
	Column int16 `json:"column,omitempty"`
}

package types

import "hash/maphash"

// family groups the types whose values are equal only if they are the same in Go. For any other it is 0.
func (t Type) family() OID {
	switch t.OID {
	case Int2, Int4, Int8:
		return Int8
	case Text, Varchar:
		return Text
	case Bool, UUID, Date, Timestamp, TimestampTZ:
		return t.OID
	}
	return 0
}

// ComparesInGo reports whether Go's == is SQL's = between values of two types.
func ComparesInGo(a, b Type) bool { return a.family() != 0 && a.family() == b.family() }

var hashSeed = maphash.MakeSeed()

// HashColumns hashes some of a row's values, which must compare in Go. Another process gets another hash.
func HashColumns(row []Value, columns []int) (hash uint64) {
	const odd = 0x9e3779b97f4a7c15
	for _, column := range columns {
		hash = hash*odd + maphash.Comparable(hashSeed, row[column])
	}
	return hash
}

// SameColumns reports whether two rows have the same values in some columns, which must compare in Go.
func SameColumns(a, b []Value, columns []int) bool {
	for _, column := range columns {
		if a[column] != b[column] {
			return false
		}
	}
	return true
}

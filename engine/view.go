package engine

import (
	"fmt"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/internal/vector"
)

var kinds = map[duckdb.Type]vector.Kind{
	duckdb.TypeSQLNull: vector.Null, duckdb.TypeBoolean: vector.Bool,
	duckdb.TypeTinyInt: vector.Int8, duckdb.TypeSmallInt: vector.Int16,
	duckdb.TypeInteger: vector.Int32, duckdb.TypeBigInt: vector.Int64,
	duckdb.TypeUTinyInt: vector.Uint8, duckdb.TypeUSmallInt: vector.Uint16,
	duckdb.TypeUInteger: vector.Uint32, duckdb.TypeUBigInt: vector.Uint64,
	duckdb.TypeHugeInt: vector.Decimal128, duckdb.TypeUUID: vector.UUID,
	duckdb.TypeFloat: vector.Float32, duckdb.TypeDouble: vector.Float64,
	duckdb.TypeVarchar: vector.String, duckdb.TypeBlob: vector.Blob,
	duckdb.TypeDate: vector.Date, duckdb.TypeTime: vector.Time, duckdb.TypeInterval: vector.Interval,
	duckdb.TypeTimestamp: vector.Timestamp, duckdb.TypeTimestampTZ: vector.TimestampTZ,
	duckdb.TypeList: vector.List, duckdb.TypeMap: vector.List, duckdb.TypeStruct: vector.Struct,
}

var decimalKinds = map[duckdb.Type]vector.Kind{
	duckdb.TypeSmallInt: vector.Decimal16, duckdb.TypeInteger: vector.Decimal32,
	duckdb.TypeBigInt: vector.Decimal64, duckdb.TypeHugeInt: vector.Decimal128,
}

// viewChunk points chunk at DuckDB's memory. A chunk that is used again must get the same types.
func viewChunk(chunk *vector.Chunk, raw duckdb.DataChunk) error {
	fresh := chunk.Columns == nil
	if fresh {
		chunk.Columns = make([]vector.Vector, duckdb.DataChunkGetColumnCount(raw))
	}
	chunk.Len = int(duckdb.DataChunkGetSize(raw))
	for i := range chunk.Columns {
		column := duckdb.DataChunkGetVector(raw, duckdb.IdxT(i))
		if fresh {
			if err := describe(&chunk.Columns[i], column); err != nil {
				return err
			}
		}
		view(&chunk.Columns[i], column, chunk.Len)
	}
	return nil
}

// describe sets what follows from a vector's type.
func describe(v *vector.Vector, raw duckdb.Vector) error {
	logical := duckdb.VectorGetColumnType(raw)
	defer duckdb.DestroyLogicalType(&logical)
	id := duckdb.GetTypeId(logical)
	if id == duckdb.TypeDecimal {
		v.Kind, v.Scale = decimalKinds[duckdb.DecimalInternalType(logical)], int(duckdb.DecimalScale(logical))
		return nil
	}
	var known bool
	if v.Kind, known = kinds[id]; !known {
		err := pgerr.Unsupported("a value of this type")
		err.Cause = fmt.Errorf("DuckDB's type %d has no vector kind", id)
		return err
	}
	switch v.Kind {
	case vector.List:
		v.Children = make([]vector.Vector, 1)
		return describe(&v.Children[0], duckdb.ListVectorGetChild(raw))
	case vector.Struct:
		v.Children = make([]vector.Vector, duckdb.StructTypeChildCount(logical))
		for i := range v.Children {
			if err := describe(&v.Children[i], duckdb.StructVectorGetChild(raw, duckdb.IdxT(i))); err != nil {
				return err
			}
		}
	}
	return nil
}

func view(v *vector.Vector, raw duckdb.Vector, rows int) {
	v.Len = rows
	if v.Kind == vector.Null {
		return
	}
	v.Data, v.Validity = duckdb.VectorGetData(raw), duckdb.VectorGetValidity(raw)
	switch v.Kind {
	case vector.List:
		view(&v.Children[0], duckdb.ListVectorGetChild(raw), int(duckdb.ListVectorGetSize(raw)))
	case vector.Struct:
		for i := range v.Children {
			view(&v.Children[i], duckdb.StructVectorGetChild(raw, duckdb.IdxT(i)), rows)
		}
	}
}

var typeIDs = map[string]duckdb.Type{
	"BOOLEAN": duckdb.TypeBoolean, "VARCHAR": duckdb.TypeVarchar, "BLOB": duckdb.TypeBlob, "UUID": duckdb.TypeUUID,
	"SMALLINT": duckdb.TypeSmallInt, "INTEGER": duckdb.TypeInteger, "BIGINT": duckdb.TypeBigInt,
	"FLOAT": duckdb.TypeFloat, "DOUBLE": duckdb.TypeDouble,
	"DATE": duckdb.TypeDate, "TIME": duckdb.TypeTime, "INTERVAL": duckdb.TypeInterval,
	"TIMESTAMP": duckdb.TypeTimestamp, "TIMESTAMPTZ": duckdb.TypeTimestampTZ,
}

// logicalType builds the type that ducksql.Type names. The caller destroys it.
func logicalType(t types.Type) (duckdb.LogicalType, error) {
	if id, ok := typeIDs[ducksql.Type(t)]; ok {
		return duckdb.CreateLogicalType(id), nil
	}
	if t.OID == types.Numeric && t.Scale >= 0 && max(t.Scale, 1) <= t.Digits && t.Digits <= types.MaxDigits {
		return duckdb.CreateDecimalType(uint8(t.Digits), uint8(t.Scale)), nil
	}
	if t.OID == types.Record && t.Shape != "" {
		return structType(t.Fields())
	}
	if t.OID.Elem() == 0 {
		return duckdb.LogicalType{}, pgerr.From(fmt.Errorf("the engine has no type %s", ducksql.Type(t)))
	}
	elem, err := logicalType(t.Elem())
	if err != nil {
		return elem, err
	}
	defer duckdb.DestroyLogicalType(&elem)
	return duckdb.CreateListType(elem), nil
}

func structType(fields []types.Field) (duckdb.LogicalType, error) {
	members, names := make([]duckdb.LogicalType, len(fields)), make([]string, len(fields))
	for i, field := range fields {
		member, err := logicalType(field.Type)
		if err != nil {
			return member, err
		}
		defer duckdb.DestroyLogicalType(&member)
		members[i], names[i] = member, ducksql.FieldName(i)
	}
	return duckdb.CreateStructType(members, names), nil
}

package engine

import (
	"context"
	"fmt"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/lakegate/lakegate/internal/vector"
)

// function is a Go function as one instance knows it.
type function struct {
	vector.Function
	engine *Engine
}

func (c *Conn) registerFunction(f vector.Function) error {
	result, err := logicalType(f.Result)
	if err != nil {
		return fmt.Errorf("function %s cannot be registered: %s", f.Name, Reason(err))
	}
	defer duckdb.DestroyLogicalType(&result)
	anything := duckdb.CreateLogicalType(duckdb.TypeAny)
	defer duckdb.DestroyLogicalType(&anything)
	raw := duckdb.CreateScalarFunction()
	defer duckdb.DestroyScalarFunction(&raw)

	duckdb.ScalarFunctionSetName(raw, f.Name)
	duckdb.ScalarFunctionSetVarargs(raw, anything)
	duckdb.ScalarFunctionSetReturnType(raw, result)
	duckdb.ScalarFunctionSetSpecialHandling(raw)
	if f.Volatile {
		duckdb.ScalarFunctionSetVolatile(raw)
	}
	hookFunction(raw, c.engine.handle(&function{f, c.engine}))
	if duckdb.RegisterScalarFunction(c.raw, raw) != duckdb.StateSuccess {
		return fmt.Errorf("DuckDB refuses the function %s", f.Name)
	}
	return nil
}

func (f *function) call(ctx context.Context, input duckdb.DataChunk, output duckdb.Vector) error {
	var args vector.Chunk
	if err := viewChunk(&args, input); err != nil {
		return err
	}
	out, err := newWriter(output, f.Result)
	if err != nil {
		return err
	}
	out.reset(output, args.Len)
	defer out.finish()
	return f.Run(ctx, &args, out)
}

package engine

/*
#include <stdint.h>

void lakegate_hook_function(void *function, uintptr_t handle);
void lakegate_hook_feeds(void *function, uintptr_t handle);
*/
import "C"

import (
	"context"
	"runtime/cgo"
	"unsafe"

	duckdb "github.com/duckdb/duckdb-go-bindings"
)

func hookFunction(raw duckdb.ScalarFunction, function cgo.Handle) {
	C.lakegate_hook_function(raw.Ptr, C.uintptr_t(function))
}

func hookFeeds(raw duckdb.TableFunction, engine cgo.Handle) {
	C.lakegate_hook_feeds(raw.Ptr, C.uintptr_t(engine))
}

//export lakegateRunFunction
func lakegateRunFunction(handle, connID C.uintptr_t, info, input, output unsafe.Pointer) {
	f := cgo.Handle(handle).Value().(*function)
	failure := f.engine.callGo(uint64(connID), func(ctx context.Context) error {
		return f.call(ctx, duckdb.DataChunk{Ptr: input}, duckdb.Vector{Ptr: output})
	})
	if failure != "" {
		duckdb.ScalarFunctionSetError(duckdb.FunctionInfo{Ptr: info}, failure)
	}
}

//export lakegateBindFeed
func lakegateBindFeed(engine C.uintptr_t, info unsafe.Pointer) C.uintptr_t {
	bind := duckdb.BindInfo{Ptr: info}
	bound, err := cgo.Handle(engine).Value().(*Engine).bindFeed(bind)
	if err != nil {
		duckdb.BindSetError(bind, Reason(err))
		return 0
	}
	return C.uintptr_t(cgo.NewHandle(bound))
}

//export lakegateStartScan
func lakegateStartScan(bound C.uintptr_t, info unsafe.Pointer) C.uintptr_t {
	return C.uintptr_t(cgo.NewHandle(cgo.Handle(bound).Value().(*boundFeed).startScan(duckdb.InitInfo{Ptr: info})))
}

//export lakegateRunScan
func lakegateRunScan(handle C.uintptr_t, info, output unsafe.Pointer) {
	s := cgo.Handle(handle).Value().(*scan)
	failure := s.engine.callGo(s.connID, func(context.Context) error {
		return s.fill(duckdb.DataChunk{Ptr: output})
	})
	if failure != "" {
		duckdb.FunctionSetError(duckdb.FunctionInfo{Ptr: info}, failure)
	}
}

//export lakegateDropHandle
func lakegateDropHandle(handle C.uintptr_t) { cgo.Handle(handle).Delete() }

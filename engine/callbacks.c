// Thin adapters between DuckDB's callbacks and Go. They keep integers (handles and
// connection ids) where DuckDB has room for a pointer, which Go itself may not do.

#include <stdint.h>

#include "_cgo_export.h"

// From duckdb.h, which the bindings do not offer to other packages. All handles are pointers.
void duckdb_destroy_client_context(void **context);
uint64_t duckdb_client_context_get_connection_id(void *context);
void duckdb_scalar_function_set_extra_info(void *function, void *extra, void (*destroy)(void *));
void duckdb_scalar_function_set_bind(void *function, void (*bind)(void *));
void duckdb_scalar_function_set_function(void *function, void (*run)(void *, void *, void *));
void duckdb_scalar_function_get_client_context(void *info, void **context);
void duckdb_scalar_function_set_bind_data(void *info, void *data, void (*destroy)(void *));
void duckdb_scalar_function_set_bind_data_copy(void *info, void *(*copy)(void *));
void *duckdb_scalar_function_get_extra_info(void *info);
void *duckdb_scalar_function_get_bind_data(void *info);
void duckdb_table_function_set_extra_info(void *function, void *extra, void (*destroy)(void *));
void duckdb_table_function_set_bind(void *function, void (*bind)(void *));
void duckdb_table_function_set_init(void *function, void (*init)(void *));
void duckdb_table_function_set_function(void *function, void (*run)(void *, void *));
void *duckdb_bind_get_extra_info(void *info);
void duckdb_bind_set_bind_data(void *info, void *data, void (*destroy)(void *));
void *duckdb_init_get_bind_data(void *info);
void duckdb_init_set_init_data(void *info, void *data, void (*destroy)(void *));
void *duckdb_function_get_init_data(void *info);

static void *same(void *data) { return data; }

static void drop_handle(void *handle) {
	if (handle) {
		lakegateDropHandle((uintptr_t)handle);
	}
}

// A call's bind data is the id of the connection that planned it.
static void bind_function(void *info) {
	void *context;
	duckdb_scalar_function_get_client_context(info, &context);
	duckdb_scalar_function_set_bind_data(info, (void *)(uintptr_t)duckdb_client_context_get_connection_id(context), NULL);
	duckdb_scalar_function_set_bind_data_copy(info, same);
	duckdb_destroy_client_context(&context);
}

static void run_function(void *info, void *input, void *output) {
	lakegateRunFunction((uintptr_t)duckdb_scalar_function_get_extra_info(info),
	                    (uintptr_t)duckdb_scalar_function_get_bind_data(info), info, input, output);
}

void lakegate_hook_function(void *function, uintptr_t handle) {
	duckdb_scalar_function_set_extra_info(function, (void *)handle, NULL);
	duckdb_scalar_function_set_bind(function, bind_function);
	duckdb_scalar_function_set_function(function, run_function);
}

static void bind_feed(void *info) {
	duckdb_bind_set_bind_data(info, (void *)lakegateBindFeed((uintptr_t)duckdb_bind_get_extra_info(info), info), drop_handle);
}

static void start_scan(void *info) {
	duckdb_init_set_init_data(info, (void *)lakegateStartScan((uintptr_t)duckdb_init_get_bind_data(info), info), drop_handle);
}

static void run_scan(void *info, void *output) {
	lakegateRunScan((uintptr_t)duckdb_function_get_init_data(info), info, output);
}

void lakegate_hook_feeds(void *function, uintptr_t handle) {
	duckdb_table_function_set_extra_info(function, (void *)handle, NULL);
	duckdb_table_function_set_bind(function, bind_feed);
	duckdb_table_function_set_init(function, start_scan);
	duckdb_table_function_set_function(function, run_scan);
}

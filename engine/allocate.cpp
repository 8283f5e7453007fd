// These two functions of DuckDB's throw when its memory is full, which would end the process if it reached Go.

#include <cstdint>

extern "C" {

void duckdb_unsafe_vector_assign_string_element_len(void *vector, uint64_t index, const char *text, uint64_t length);
int duckdb_list_vector_reserve(void *vector, uint64_t capacity);

bool lakegate_assign_first_string(void *vector, const char *text, uint64_t length) {
	try {
		duckdb_unsafe_vector_assign_string_element_len(vector, 0, text, length);
		return true;
	} catch (...) {
		return false;
	}
}

bool lakegate_reserve_items(void *vector, uint64_t capacity) {
	try {
		return duckdb_list_vector_reserve(vector, capacity) == 0;
	} catch (...) {
		return false;
	}
}
}

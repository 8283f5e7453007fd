import pyarrow as pa
from adbc_driver_postgresql import dbapi

from steps import SAMPLES, run


def read(conn, cursor):
    cursor.execute("SELECT * FROM orders ORDER BY tenant_id, id")
    table = cursor.fetch_arrow_table()
    print(table.schema, table.num_rows, table.slice(5, 2).to_pylist(), sep="\n")
    cursor.execute("SELECT name FROM customers WHERE id = $1 ORDER BY 1", [1])
    print(cursor.fetchall())


def ingest(conn, cursor):
    table = pa.table({f"c{i}": [value, None] for i, value in enumerate(SAMPLES.values()) if "numeric" not in list(SAMPLES)[i]})
    table = table.drop_columns([f.name for f in table.schema if isinstance(f.type, pa.BaseExtensionType)])
    for mode in "create", "append", "replace", "create_append":
        print(mode, cursor.adbc_ingest("samples", table, mode=mode))
    conn.commit()
    cursor.execute("SELECT * FROM samples ORDER BY c0")
    print(*cursor.fetch_arrow_table().to_pylist(), conn.adbc_get_table_schema("samples"), sep="\n")
    print(cursor.adbc_ingest("scratch", table, temporary=True))


def write(conn, cursor):
    cursor.execute("CREATE TABLE pairs (k bigint PRIMARY KEY, v text)")
    cursor.executemany("INSERT INTO pairs VALUES ($1, $2)", [(1, "a"), (2, None)])
    conn.commit()
    cursor.execute("DELETE FROM pairs")
    conn.rollback()
    cursor.execute("SELECT * FROM pairs ORDER BY k")
    print(cursor.fetchall())


def metadata(conn, cursor):
    print(conn.adbc_get_info()["vendor_name"], conn.adbc_current_db_schema, sorted(conn.adbc_get_table_types()))
    print(cursor.adbc_execute_schema("SELECT id, total, placed FROM orders"))
    found = conn.adbc_get_objects(catalog_filter=conn.adbc_current_catalog, db_schema_filter="public", table_name_filter="orders")
    [table] = found.read_all().to_pylist()[0]["catalog_db_schemas"][0]["db_schema_tables"]
    print(sorted((c["ordinal_position"], c["column_name"], c["remarks"]) for c in table["table_columns"]))  # The driver asks for no order.
    print(*sorted(table["table_constraints"], key=lambda c: c["constraint_name"]), sep="\n")


def connected(step):
    with dbapi.connect("postgresql://") as conn, conn.cursor() as cursor:
        step(conn, cursor)


run(connected, read, ingest, write, metadata)

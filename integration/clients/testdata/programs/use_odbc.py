import os
import sys

import pyodbc

from steps import SAMPLES, create_samples, run

LOGIN = "Driver={0};Server={PGHOST};Port={PGPORT};Database={PGDATABASE};Uid={PGUSER};Pwd={PGPASSWORD}".format(sys.argv[1], **os.environ)


def values(conn):
    samples = {kind: value for kind, value in SAMPLES.items() if kind != "interval" and not kind.endswith("[]")}
    conn.execute(create_samples(samples))
    conn.cursor().executemany(f"INSERT INTO samples VALUES ({', '.join('?' * len(samples))})", [list(samples.values()), [None] * len(samples)])
    cursor = conn.execute("SELECT * FROM samples ORDER BY c0")
    print(cursor.description, *cursor, sep="\n")


def rows_survive_freed_and_failed_statements(conn):
    conn.execute("CREATE TABLE tags (id int PRIMARY KEY, name text)")
    conn.commit()
    for n in 1, 2, 2, 3:
        cursor = conn.cursor()
        try:
            cursor.execute("INSERT INTO tags VALUES (?, ?)", n, f"tag {n}")
        except pyodbc.IntegrityError as e:
            print(e.args[0])
        cursor.close()
    conn.commit()
    print(pyodbc.connect(LOGIN).execute("SELECT * FROM tags ORDER BY id").fetchall())


def parameter_arrays(conn):
    cursor = conn.execute("CREATE TABLE numbers (n int, word varchar(10))")
    cursor.fast_executemany = True
    cursor.executemany("INSERT INTO numbers VALUES (?, ?)", [(n, str(n)) for n in range(20)])
    print(cursor.execute("UPDATE numbers SET n = -n WHERE n > ?", 9).rowcount, cursor.execute("SELECT sum(n) FROM numbers").fetchval())


def escapes(conn):
    print(conn.execute("SELECT {fn UCASE(note)}, {fn YEAR(placed)} + 0.0, {fn LENGTH(note)} FROM orders WHERE placed < {ts '2024-01-01 12:00:00'} AND id < 3 ORDER BY 1, 2").fetchall())


def declare_fetch(_):
    conn = pyodbc.connect(LOGIN + ";UseDeclareFetch=1")
    orders = conn.execute("SELECT id FROM orders ORDER BY id")
    print(orders.fetchmany(2), conn.execute("SELECT count(*) FROM customers").fetchval(), len(orders.fetchall()))


def catalog(conn):
    cursor = conn.cursor()
    print(conn.getinfo(pyodbc.SQL_DBMS_NAME), conn.getinfo(pyodbc.SQL_MAX_IDENTIFIER_LEN))
    print(*cursor.tables(), sep="\n")
    print(*(row[:18] for row in cursor.columns("orders", schema="public")), sep="\n")  # The rest has OIDs.
    print(*cursor.primaryKeys("orders", schema="public"), sep="\n")
    print(*cursor.foreignKeys(foreignTable="orders", foreignSchema="public"), sep="\n")
    print(*(row[:10] for row in cursor.statistics("orders", schema="public")), sep="\n")
    print(*cursor.procedures(schema="public"), sep="\n")


def connected(step):
    with pyodbc.connect(LOGIN) as conn:
        step(conn)


run(connected, values, rows_survive_freed_and_failed_statements, parameter_arrays, escapes, declare_fetch, catalog)

import threading

import psycopg
from psycopg.types import TypeInfo
from psycopg.types.enum import EnumInfo
from psycopg.types.json import Jsonb

from steps import SAMPLES, create_samples, run


def values(conn):
    conn.execute(create_samples())
    for placeholder in "%s", "%t", "%b":
        conn.execute(f"INSERT INTO samples VALUES ({', '.join([placeholder] * len(SAMPLES))})", list(SAMPLES.values()))
    conn.execute("INSERT INTO samples DEFAULT VALUES")
    for binary in False, True:
        cursor = conn.execute("SELECT * FROM samples ORDER BY c0", binary=binary)
        print([(c.name, c.type_display) for c in cursor.description], *cursor, sep="\n")
    print(conn.execute("SELECT %s -> 'a', %s, %s = ANY(%s)", [Jsonb({"a": [1, None]}), None, 2, [1, 2]]).fetchall())


def prepared_statements(conn):
    for n in range(1, 9):  # The sixth run prepares it.
        print(conn.execute("SELECT total, note FROM orders WHERE id = %s ORDER BY 1", [n]).fetchall())
    print(conn.execute("SELECT statement, parameter_types::text FROM pg_prepared_statements").fetchall())
    conn.rollback()  # This frees them.
    print(conn.execute("SELECT count(*) FROM pg_prepared_statements").fetchone())


def nested_transactions(conn):
    conn.execute("CREATE TABLE tags (id serial PRIMARY KEY, name text UNIQUE)")
    conn.commit()
    with conn.transaction():
        for name in "a", "b", "a", "c":
            try:
                with conn.transaction():
                    conn.execute("INSERT INTO tags (name) VALUES (%s)", [name])
            except psycopg.errors.UniqueViolation as e:
                print(e.diag.constraint_name, e.diag.table_name, e.diag.message_primary, e.diag.message_detail)
    print(conn.execute("SELECT * FROM tags ORDER BY id").fetchall())


def executemany_and_pipeline(conn):
    conn.execute("CREATE TABLE events (id int GENERATED ALWAYS AS IDENTITY, n int)")
    cursor = conn.cursor()
    cursor.executemany("INSERT INTO events (n) VALUES (%s) RETURNING id", [[n] for n in range(10)], returning=True)
    print([result.fetchone() for result in cursor.results()])
    with conn.pipeline():
        changed = conn.execute("UPDATE events SET n = n * 2 WHERE n > %s", [4])
        total = conn.execute("SELECT sum(n) FROM events")
    print(changed.rowcount, total.fetchall())


def server_cursors(conn):
    with conn.cursor("first") as first, conn.cursor("held", withhold=True) as held:
        first.execute("SELECT id FROM orders WHERE id > %s ORDER BY id", [100])
        held.execute("SELECT name FROM customers ORDER BY name")
        print(first.fetchmany(3), held.fetchone())
        first.scroll(10)
        print(first.fetchone(), sum(1 for _ in first))
        print(conn.execute("SELECT name, is_holdable FROM pg_cursors WHERE name <> '' ORDER BY 1").fetchall())
        conn.commit()
        print(held.fetchall())


def copy(conn):
    cursor = conn.execute("CREATE TEMP TABLE lines (id int, body text)")
    for options in "", "(FORMAT binary)":
        with cursor.copy(f"COPY lines FROM STDIN {options}") as out:
            out.set_types(["int4", "text"])
            for row in (1, "tab\there"), (2, None):
                out.write_row(row)
    with cursor.copy("COPY (SELECT * FROM lines ORDER BY id) TO STDOUT") as rows:
        print(list(rows.rows()), cursor.rowcount)
    print(sum(1 for _ in cursor.stream("SELECT * FROM orders")))


def type_lookup(conn):
    conn.execute("CREATE TYPE mood AS ENUM ('sad', 'glad')")
    info = TypeInfo.fetch(conn, "numeric")
    print(info.name, info.oid, info.array_oid, TypeInfo.fetch(conn, "missing"), EnumInfo.fetch(conn, "mood").labels)


def transaction_modes(conn):
    conn.isolation_level, conn.read_only = psycopg.IsolationLevel.SERIALIZABLE, True
    print(conn.execute("SHOW transaction_isolation").fetchone(), conn.info.timezone, conn.info.encoding)
    try:
        conn.execute("DELETE FROM orders")
    except psycopg.errors.ReadOnlySqlTransaction as e:
        print(e, conn.info.transaction_status.name)
    conn.rollback()


def cancel(conn):
    done = threading.Event()

    def keep_cancelling():
        while not done.wait(0.05):
            conn.cancel_safe()

    conn.autocommit = True
    canceller = threading.Thread(target=keep_cancelling)
    canceller.start()
    try:
        conn.execute("SELECT pg_sleep(200)")
    except psycopg.errors.QueryCanceled as e:
        print(e)
    finally:
        done.set()
        canceller.join()


def connected(step):
    with psycopg.connect() as conn:
        step(conn)


run(connected, values, prepared_statements, nested_transactions, executemany_and_pipeline, server_cursors, copy,
    type_lookup, transaction_modes, cancel)

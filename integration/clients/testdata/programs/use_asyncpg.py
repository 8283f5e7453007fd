import asyncio
import io

import asyncpg

from steps import SAMPLES, create_samples, run


async def values(conn):
    await conn.execute(create_samples())
    insert = await conn.prepare(f"INSERT INTO samples VALUES ({', '.join(f'${i + 1}' for i in range(len(SAMPLES)))})")
    print([p.name for p in insert.get_parameters()])
    await insert.executemany([list(SAMPLES.values()), [None] * len(SAMPLES)])
    await conn.copy_records_to_table("samples", records=[list(SAMPLES.values())])
    print(*await conn.fetch("SELECT * FROM samples ORDER BY c0"), sep="\n")


async def inferred_parameters(conn):
    query = await conn.prepare("SELECT count(*), max(total) FROM orders WHERE id = ANY($1) AND note LIKE $2 LIMIT $3")
    print(query.get_parameters(), query.get_attributes(), await query.fetch([1, 2, 7], "note%", 1), sep="\n")


async def enum_introspection(conn):
    await conn.execute("CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE TABLE diary (day int, mood mood)")
    await conn.execute("INSERT INTO diary VALUES ($1, $2)", 1, "glad")
    print(await conn.fetch("SELECT mood, ARRAY[mood] AS moods FROM diary"))


async def cursors(conn):
    async with conn.transaction(isolation="repeatable_read", readonly=True):
        print(len([row async for row in conn.cursor("SELECT * FROM orders")]))
        cursor = await conn.cursor("SELECT id FROM orders WHERE id > $1 ORDER BY id", 500)
        await cursor.forward(10)
        print(await cursor.fetch(2), await conn.fetchval("SELECT count(*) FROM customers"), await cursor.fetchrow())


async def nested_transactions(conn):
    await conn.execute("CREATE TABLE tags (name text PRIMARY KEY)")
    async with conn.transaction():
        await conn.execute("INSERT INTO tags VALUES ('a')")
        try:
            async with conn.transaction():
                await conn.executemany("INSERT INTO tags VALUES ($1)", [["b"], ["a"]])
        except asyncpg.UniqueViolationError as e:
            print(e.constraint_name)
    print(await conn.fetch("SELECT * FROM tags"))


async def cached_statement_after_alter(conn):
    await conn.execute("CREATE TABLE grows AS SELECT 1 AS a")
    print(await conn.fetch("SELECT * FROM grows"))
    await conn.execute("ALTER TABLE grows ADD b text DEFAULT 'new'")
    print(await conn.fetch("SELECT * FROM grows"))


async def copy_out(conn):
    out = io.BytesIO()
    print(await conn.copy_from_query("SELECT * FROM orders WHERE id < $1 ORDER BY 1, 2", 3, output=out, format="csv", header=True))
    print(out.getvalue())


async def timeout(conn):
    try:
        await conn.execute("SELECT pg_sleep(200)", timeout=0.1)
    except asyncio.TimeoutError:
        print(await conn.fetchval("SELECT 'still usable'"))


async def pool_reset(_):
    async with asyncpg.create_pool(min_size=1, max_size=1) as pool:
        await pool.execute("SET TIME ZONE 'Asia/Tokyo'")
        print(await pool.fetchval("SHOW TimeZone"), await pool.fetchval("SELECT count(*) FROM orders"))


async def connected(step):
    conn = await asyncpg.connect()
    try:
        await step(conn)
    finally:
        await conn.close()


run(lambda step: asyncio.run(connected(step)), values, inferred_parameters, enum_introspection, cursors,
    nested_transactions, cached_statement_after_alter, copy_out, timeout, pool_reset)

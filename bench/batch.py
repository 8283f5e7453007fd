"""Inserts batches of events, and prints the nanoseconds of each. Arguments: URL, first id, rows, batches."""

import sys
import time
from datetime import datetime, timedelta
from decimal import Decimal

import psycopg

INSERT = "INSERT INTO events (id, happened, kind, amount, label) VALUES (%s, %s, %s, %s, %s)"


def event(n: int) -> tuple[int, datetime, int, Decimal, str]:
    return n, datetime(2026, 1, 1) + timedelta(seconds=n), n % 100, Decimal(n % 99991).scaleb(-2), f"event {n}"


first, count, batches = map(int, sys.argv[2:])
with psycopg.connect(sys.argv[1]) as connection:
    for low in range(first, first + count * batches, count):
        rows = [event(n) for n in range(low, low + count)]
        start = time.perf_counter_ns()
        connection.cursor().executemany(INSERT, rows)
        connection.commit()
        print(time.perf_counter_ns() - start)

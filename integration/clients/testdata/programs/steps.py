"""What the Python programs share."""

import datetime as dt
import sys
import traceback
import uuid
from decimal import Decimal

# A column's type, and a value for it.
SAMPLES = {
    "boolean": True,
    "smallint": -32768,
    "integer": 2147483647,
    "bigint": -9223372036854775808,
    "real": 1.5,
    "double precision": -2.5e-300,
    "numeric(20,4)": Decimal("-1234567890123456.7890"),
    "text": "it's 日本語 \\ \"quoted\"\n",
    "varchar(10)": "",
    "bytea": b"\x00\xff'\\",
    "date": dt.date(1999, 12, 31),
    "time": dt.time(23, 59, 59, 999999),
    "timestamp": dt.datetime(2024, 2, 29, 1, 2, 3, 456789),
    "timestamptz": dt.datetime(1969, 7, 20, 20, 17, tzinfo=dt.timezone.utc),
    "interval": dt.timedelta(days=-3, microseconds=7),
    "uuid": uuid.UUID("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    "integer[]": [1, None, 3],
    "text[]": ["a,b", "", None, "NULL"],
}


def create_samples(samples=SAMPLES):
    return "CREATE TABLE samples (%s)" % ", ".join(f"c{i} {kind}" for i, kind in enumerate(samples))


def run(call, *steps):
    """Passes each step to call. One that fails does not stop the rest, but fails the program."""
    failed = False
    for step in steps:
        print("#", step.__name__)
        try:
            call(step)
        except Exception:
            failed = True
            print(f"{step.__name__}: {traceback.format_exc(limit=3, chain=False)}", file=sys.stderr)
    sys.exit(failed)

"""Builds the project, gives its seed a later day's rows, and builds it again."""

import os
import sys

from dbt.cli.main import dbtRunner

os.chdir(sys.argv[1])
os.environ["TARGET_SCHEMA"] = "acme"

for more in ["", "4,2,north,5\n5,2,south,6\n"]:
    with open("seeds/payments.csv", "a") as seed:
        seed.write(more)
    outcome = dbtRunner().invoke(["build", "--log-level", "none", "--log-level-file", "none"])
    if not outcome.success:
        sys.exit(f"dbt: {outcome.exception or [r.message for r in outcome.result.results]}")

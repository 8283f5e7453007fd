"""Builds the project, changes its source, and builds it again."""

import json
import os
import sys
from contextlib import closing

import psycopg2
from dbt.cli.main import dbtRunner

os.chdir(sys.argv[1])
os.environ["TARGET_SCHEMA"] = "acme" if os.environ["PGUSER"] == "acme" else "analytics"


def dbt(*args):
    outcome = dbtRunner().invoke([*args, "--log-level", "none", "--log-level-file", "none"])
    results = sorted(getattr(outcome.result, "results", []), key=lambda r: r.node.name)
    for r in results:
        print(r.node.name, r.status, r.message)
    if not outcome.success:
        sys.exit(f"dbt {args}: {outcome.exception or [r.message for r in results if r.status == 'error']}")


def sql(*statements):
    with closing(psycopg2.connect(options="-c search_path=" + os.environ["TARGET_SCHEMA"])) as conn, conn, conn.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
            print(*(cursor if cursor.description else []), sep="\n")


def build():
    dbt("build")
    sql("SELECT * FROM spending ORDER BY 1, 2",
        "SELECT * FROM big_spenders ORDER BY 1",
        "SELECT * FROM monthly ORDER BY 1",
        "SELECT count(*), sum(total) FROM order_log",
        "SELECT count(*), sum(total) FROM order_merge",
        "SELECT tenant_id, id, name, dbt_valid_to IS NULL FROM customer_history ORDER BY 1, 2, 3")


build()
sql("UPDATE public.customers SET name = 'Ada L.' WHERE id = 3",
    "UPDATE public.orders SET total = 1 WHERE id = 3000",
    "INSERT INTO public.orders VALUES ('acme', 3001, 1, 10, '2025-01-01', NULL)")
build()
dbt("docs", "generate", "--no-compile")
with open("target/catalog.json") as file:
    catalog = json.load(file)
for name, node in sorted({**catalog["nodes"], **catalog["sources"]}.items()):
    print(name, node["metadata"]["type"], node["metadata"]["comment"], [(c["name"], c["type"], c["comment"]) for c in node["columns"].values()])

"""Measures the recipes, keeps their results, and prints them as a table."""

import argparse
import sys
from fnmatch import fnmatch

from benchmarks.fakenews import table
from benchmarks.fakenews.measuring import measure
from tipwire.core.errors import TipwireError

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("pages", nargs="*", help=f"only these: {', '.join(table.PAGES)}")
parser.add_argument("--only", default="*", help="only rows whose 'RECIPE CORPUS OPTIONS' start with this pattern")
parser.add_argument("--missing", action="store_true", help="only rows that have no result yet")
parser.add_argument("--table", action="store_true", help="measure nothing: print the table of the kept results")
asked = parser.parse_args()
if unknown := set(asked.pages) - set(table.PAGES):
    parser.error(f"there is no page {unknown.pop()}")

failed = False
for page in [] if asked.table else asked.pages or table.PAGES:
    for row in table.rows(page):
        if not fnmatch(row.key, f"{asked.only}*") or (asked.missing and row.key in table.results(page)):
            continue
        try:
            result = measure(row)
        except TipwireError as error:
            print(f"{row.key}: {error}", file=sys.stderr)
            failed = True
        else:
            print(table.line(row, result), flush=True)
            table.record(page, row, result)
table.print_all()
sys.exit(failed)

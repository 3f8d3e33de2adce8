"""Prints the table of measured figures. An argument chooses one part: controller or lab."""

import sys

from . import controller, guests

PARTS = {"controller": controller.measure, "lab": guests.measure}

rows = [row for name in sys.argv[1:] or PARTS for row in PARTS[name]()]
print("\n| Measure | Target | Measured | Met |\n|---|---|---|---|")
for row in rows:
    print(f"| {row.measure} | {row.target} | {row.measured} | {'yes' if row.met else 'NO'} |")

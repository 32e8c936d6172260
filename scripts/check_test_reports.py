#!/usr/bin/env python3
"""Check that every test ran exactly once, and print the test files that took longest.

.venv/bin/python scripts/check_test_reports.py REPORT...

Each REPORT is the file that one run of pytest wrote for --junit-xml.
"""

import subprocess
import sys
from collections import Counter
from xml.etree import ElementTree

FILES_SHOWN = 25


def count_all_tests() -> int:
    command = [sys.executable, "-m", "pytest", "--collect-only", "--quiet", "-m", ""]
    listing = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    tests, _, _ = listing.partition("\n\n")
    return len(tests.split("\n"))


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    runs: Counter[str] = Counter()
    milliseconds: Counter[str] = Counter()
    for report in sys.argv[1:]:
        for case in ElementTree.parse(report).iter("testcase"):
            module = case.attrib["classname"]
            runs[f"{module}::{case.attrib['name']}"] += 1
            milliseconds[module] += round(float(case.attrib["time"]) * 1000)
    for module, taken in milliseconds.most_common(FILES_SHOWN):
        print(f"{taken / 1000:6.0f} s  {module}")

    if repeated := [test for test, count in runs.items() if count > 1]:
        sys.exit("These tests ran more than once:\n" + "\n".join(repeated))
    if len(runs) != (expected := count_all_tests()):
        sys.exit(f"There are {expected:,} tests, but {len(runs):,} ran.")
    print(f"All {expected:,} tests ran once.")


if __name__ == "__main__":
    main()

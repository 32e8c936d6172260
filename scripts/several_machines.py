#!/usr/bin/env python3
"""Run warcdex on several hosts, with faults in mid-run, and check that the counts are exact.

    .venv/bin/python scripts/several_machines.py [SCENARIO...]

It needs Linux, root, the extra `test`, and Debian's iproute2, slurm-wlm and munge. The hosts are
namespaces on this machine, whose own network stays as it is. Without a name, all scenarios run:
"""

import signal
import sys
import time

from machines.scenarios import SCENARIOS
from machines.site import open_site
from machines.waiting import Failure


def run(names: list[str]) -> list[str]:
    """Returns those that failed. Hosts serve one scenario after another, until one fails."""
    waiting, failed = list(names), []
    while waiting:
        with open_site() as site:
            try:
                while waiting:
                    name, started = waiting.pop(0), time.monotonic()
                    print(f"{name}: {SCENARIOS[name].__doc__}", flush=True)
                    SCENARIOS[name](site)
                    print(f"    Passed in {time.monotonic() - started:.0f} s.", flush=True)
            except Failure as failure:
                print(f"{site.last_words()}    Failed. {failure}", flush=True)
                failed.append(name)
    return failed


def main() -> None:
    names = sys.argv[1:] or list(SCENARIOS)
    if not SCENARIOS.keys() >= set(names):
        print(
            __doc__, *(f"{name}\n    {each.__doc__}" for name, each in SCENARIOS.items()), sep="\n"
        )
        sys.exit(0 if {"-h", "--help"} & set(names) else 2)
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        failed = run(names)
    except KeyboardInterrupt:
        sys.exit("Interrupted. The hosts and their files are gone.")
    except Failure as failure:
        sys.exit(str(failure))
    if failed:
        sys.exit(f"Failed: {' '.join(failed)}")


if __name__ == "__main__":
    main()

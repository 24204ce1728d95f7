"""Print the tables of docs/speed.md: python -m benchmarks [rank] [commands] [recall]"""

import platform
import sys

from benchmarks import commands, recall, speed
from qualipred.scanning.executors import default_workers

SECTIONS = {"rank": speed.report, "commands": commands.report, "recall": recall.report}


def main(names: list[str]) -> None:
    if not set(names) <= set(SECTIONS):
        raise SystemExit(__doc__)
    print(f"{platform.system()}, Python {platform.python_version()}, {default_workers()} workers")
    for name in names or SECTIONS:
        print(f"\n## {name}\n")
        for line in SECTIONS[name]():
            print(line, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

"""Writes the score file for a public release: python score_release.py RELEASE PROTOCOL > scores.csv"""

import csv
import sys
from pathlib import Path

from detector import read, score

if __name__ == "__main__":
    release, protocol = Path(sys.argv[1]), sys.argv[2]
    print("task,score")
    with (release / "protocols" / f"{protocol}.csv").open(encoding="utf-8", newline="") as tasks:
        for task in csv.DictReader(tasks):
            images = [read(str(release / task[column])) for column in ("image", "probe") if task.get(column)]
            print(f"{task['task']},{score(*images)}")

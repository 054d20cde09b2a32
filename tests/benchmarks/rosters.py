"""The rosters of the benchmark: one of 15 units, and one of 150 that is made from their cells."""

import csv
import shutil
from pathlib import Path
from random import Random

BALANCE = Path(__file__).parents[1] / "balance"


def large_roster(folder, units=150):
    """Writes a roster in which each cell is that of a random unit, and returns its program."""
    headings, *rows = csv.reader((BALANCE / "roster.csv").read_text("utf-8").splitlines())
    random = Random(1)
    with open(Path(folder, "roster.csv"), "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(headings)
        for number in range(units):
            cells = [random.choice(rows)[column] for column in range(1, len(headings))]
            writer.writerow([f"Unit {number}", *cells])
    return shutil.copy(BALANCE / "matchups.dice", folder)

#!/usr/bin/env python3
"""Calibrates on allreduce in one node and on two, and prints the error on a system's other rows."""

import argparse
import csv
import json
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from accuracy import ELEMENT_SIZE, Platform, Row, read_rows

# Each base has only the system's published figures.
BASES: dict[str, Platform] = {
    "abci2_a100": {"preset": "dgx_a100", "nics": 4},
    "abci2_v100": {"preset": "dgx_a100", "nics": 2, "bandwidth": "12.1GB/s", "inner": {"bandwidth": "150GB/s"},
                   "gpu": {"architecture": "volta", "count": 4}},
    "superbench_a100": {"preset": "dgx_a100"},
}


def is_fitted(row: Row) -> bool:
    return row.collective == "allreduce" and row.node_count <= 2


def write_timings(path: Path, rows: list[Row]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["library", "collective", "ranks", "ranks_per_node", "bytes", "time_s"])
        writer.writerows(["nccl", row.collective, row.node_count * row.gpus_per_node, row.gpus_per_node,
                          row.count_elements() * ELEMENT_SIZE, row.time] for row in rows)


def compute_errors(build: Path, rows: list[Row], base: Platform) -> dict[str, list[float]]:
    """Returns the errors on the rows that were not fitted, by collective and all together."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        write_timings(directory / "fitted.csv", [row for row in rows if is_fitted(row)])
        write_timings(directory / "judged.csv", [row for row in rows if not is_fitted(row)])
        (directory / "base.json").write_text(json.dumps(base))
        subprocess.run([build.resolve() / "collsim", "calibrate", "fitted.csv", "--judge", "judged.csv",
                        "--platform", "base.json", "--residuals", "residuals.csv"],
                       cwd=directory, check=True, stdout=subprocess.DEVNULL)
        errors: dict[str, list[float]] = defaultdict(list)
        with (directory / "residuals.csv").open() as file:
            for residual in csv.DictReader(file):
                if residual["set"] == "judged":
                    error = abs(float(residual["predicted_s"]) / float(residual["measured_s"]) - 1)
                    errors["all"].append(error)
                    errors[residual["benchmark"]].append(error)
        return errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build directory")
    parser.add_argument("data", type=Path, help="the directory of the CSV files")
    options = parser.parse_args()

    print("| Data | Collective | Rows | Median error |\n|---|---|---|---|")
    for system, base in BASES.items():
        errors = compute_errors(options.build, read_rows(options.data / f"{system}.csv"), base)
        for collective, values in errors.items():
            print(f"| {system} | {collective} | {len(values)} | {statistics.median(values):.1%} |")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Compares the GPU presets with measured NCCL times, and prints the table of docs/gpus.md."""

import argparse
import csv
import json
import math
import statistics
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Platform = dict[str, object]

# The platform of each file. ABCI's nodes have four adapters.
PLATFORMS: dict[str, Platform] = {
    "aic_a100": {"preset": "dgx_a100"},
    "abci2_a100": {"preset": "dgx_a100", "nics": 4},
    "azure_nd_a100_v4": {"preset": "dgx_a100"},
    "superbench_a100": {"preset": "dgx_a100"},
    "aic_h100": {"preset": "dgx_h100"},
    "azure_nd_h100_v5": {"preset": "dgx_h100"},
    "aws_p5": {"preset": "dgx_h100"},
    "aic_b200": {"preset": "dgx_b200"},
    "gcp_a4": {"preset": "dgx_b200"},
    "aic_gb200": {"preset": "gb200_nvl72"},
    "azure_nd_gb200_v6": {"preset": "gb200_nvl72"},
    "xla_gb200_nvl72": {"preset": "gb200_nvl72"},
}
ELEMENT_SIZE = 4
# nccl-tests makes its calls back to back, so these overlap and the time is that between two ends.
ROOTED_COLLECTIVES = ("bcast", "reduce")


@dataclass(frozen=True)
class Row:
    system: str
    node_count: int
    gpus_per_node: int
    collective: str
    algorithm: str
    size: int
    time: float

    def is_fitted(self) -> bool:
        """Whether the presets' figures were fitted to it."""
        return self.collective == "allreduce" and self.system.startswith("aic_")

    def count_elements(self) -> int:
        """The elements of the whole vector, or of one block."""
        is_whole = self.collective in ("allreduce", "bcast", "reduce")
        return self.size // ELEMENT_SIZE // (1 if is_whole else self.node_count * self.gpus_per_node)

    def make_variant(self, platform: Platform) -> dict[str, object]:
        rank_count = self.node_count * self.gpus_per_node
        # The trays of an NVL72 rack are one NVLink domain.
        is_one_domain = "gb200" in self.system
        return {
            "platform": platform,
            "ranks": rank_count,
            "ranks_per_node": rank_count if is_one_domain else self.gpus_per_node,
            "collective": self.collective.replace("reduce_scatter", "reduce_scatter_block"),
            "algorithm": {"name": "nccl", **({} if self.algorithm == "auto" else {"algorithm": self.algorithm})},
            "datatype": "float32",
            "size": self.count_elements() * ELEMENT_SIZE,
            "calls": 4 if self.collective in ROOTED_COLLECTIVES else 1,
        }


def read_rows(path: Path) -> list[Row]:
    with path.open() as file:
        rows = [Row(path.stem, int(row["nodes"]), int(row["gpus_per_node"]), row["collective"], row["algorithm"],
                    int(row["bytes"]), float(row["time_us"]) * 1e-6) for row in csv.DictReader(file)]
    return [row for row in rows if row.count_elements() > 0]


def get_call_time(result: dict[str, Any]) -> float:
    ends = result.get("call_ends_s")
    return float((ends[3] - ends[1]) / 2 if ends else result["time_s"])


def predict_times(build: Path, rows: list[Row], platform: Platform) -> tuple[list[float], list[float]]:
    """Returns collsim's times, and those of NCCL's tuning formula."""
    with tempfile.NamedTemporaryFile("w", suffix=".json") as scenario:
        json.dump({"variants": dict(enumerate(row.make_variant(platform) for row in rows))}, scenario)
        scenario.flush()
        output = subprocess.check_output([build / "collsim", "run", scenario.name, "--no-verify", "-j1",
                                          "--json", "-"], stderr=subprocess.DEVNULL)
        formula = subprocess.check_output([build / "bench/nccl_formula", scenario.name])
    return [get_call_time(row) for row in json.loads(output)["results"]], [float(word) for word in formula.split()]


def format_median(errors: list[float]) -> str:
    known = [error for error in errors if not math.isnan(error)]
    return f"{statistics.median(known):.0%}" if known else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build directory")
    parser.add_argument("data", type=Path, help="the directory of the CSV files")
    options = parser.parse_args()

    errors: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for system, platform in PLATFORMS.items():
        rows = [row for row in read_rows(options.data / f"{system}.csv") if not row.is_fitted()]
        for row, ours, formula in zip(rows, *predict_times(options.build, rows, platform), strict=True):
            pair = abs(ours / row.time - 1), abs(formula / row.time - 1)
            errors[system].append(pair)
            if not system.startswith("xla_"):
                errors[f"{platform['preset']}, all of nccl-tests"].append(pair)

    print("| Data | Rows | collsim | NCCL's formula |\n|---|---|---|---|")
    for name, pairs in sorted(errors.items()):
        medians = (format_median(list(column)) for column in zip(*pairs))
        print(f"| {name} | {len(pairs)} | {' | '.join(medians)} |")


if __name__ == "__main__":
    main()

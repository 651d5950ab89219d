#!/usr/bin/env python3
"""Times the default model beside flow_exact and loggp, and compares their answers.

random         seeded random realistic points
growth         the cost of ten times the messages
extrapolation  extrapolated calls beside full runs
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parents[1]))
from measure import measure

Scenario = dict[str, Any]

TOPOLOGIES: list[Scenario] = [
    {"topology": "star"},
    {"down": [16, 16]},
    {"down": [16, 8, 4], "up": [1, 8, 4]},
    {"topology": "torus", "dimensions": [8, 8, 4]},
    {"topology": "dragonfly", "groups": 8, "chassis": 1, "routers": 8, "hosts_per_router": 4, "group_links": 4},
    {"topology": "dragonfly_plus", "groups": 8, "leaves": 4, "spines": 8, "hosts_per_leaf": 8, "group_links": 4},
]
# Each with a limit on its ranks that keeps a point to about 100,000 messages.
CALLS = [("allreduce", "auto", 2048), ("allreduce", "rabenseifner", 4096), ("allreduce", "ring", 256),
         ("allreduce", "recursive_doubling", 4096), ("bcast", "auto", 2048), ("allgather", "ring", 320),
         ("allgather", "bruck", 2048), ("alltoall", "linear", 200), ("alltoall", "windowed", 256),
         ("alltoall", "pairwise_shifted", 320), ("alltoall", "bruck", 1024)]


@dataclass
class Result:
    cpu_seconds: float
    row: dict[str, Any]
    """Empty after a timeout."""


def run_point(options: argparse.Namespace, scenario: Scenario, model: str) -> Result:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        (directory / "point.json").write_text(json.dumps(scenario))
        command = [options.program.resolve(), "run", "point.json", "--no-verify", "--model", model, "--json", "-"]
        usage = measure(command, directory, options.timeout, 0.5)
    return Result(usage.cpu, {} if usage.timed_out else json.loads(usage.output)["results"][0])


def draw_point(seed: int) -> Scenario:
    generator = random.Random(seed)
    collective, algorithm, max_ranks = generator.choice(CALLS)
    ranks_per_node = generator.choice([count for count in (1, 4, 16, 64, 128) if 2 * count <= max_ranks])
    max_nodes = min(256, max_ranks // ranks_per_node)
    return {"platform": {"preset": generator.choice(["edr", "hdr", "ndr", "ethernet_100g"]),
                         **generator.choice(TOPOLOGIES),
                         "routing": generator.choice(["static", "ecmp", "adaptive"])},
            "ranks": ranks_per_node * generator.randint(max(2, max_nodes // 2), max_nodes),
            "ranks_per_node": ranks_per_node, "collective": collective, "algorithm": algorithm,
            "size": generator.choice([64, 4096, 65536, 1 << 20]), "seed": seed,
            "placement": generator.choice(["block", "random"]),
            "noise": generator.choice([None, {"jitter": "200ns"}, {"period": "1ms", "pause": "10us"}])}


def compare_random_points(options: argparse.Namespace) -> None:
    cost_ratios, errors = [], []
    for seed in range(options.first_seed, options.first_seed + options.points):
        point = draw_point(seed)
        flow, loggp = (run_point(options, point, model) for model in ("flow", "loggp"))
        cost_ratios.append(flow.cpu_seconds / loggp.cpu_seconds)
        error_text = "exact"
        if flow.row.get("approximation"):
            exact = run_point(options, point, "flow_exact")
            if exact.row:
                errors.append(flow.row["time_s"] / exact.row["time_s"] - 1)
            error_text = f"{errors[-1]:+.2%} in {exact.cpu_seconds:.2f} s" if exact.row else "flow_exact timed out"
        elif flow.row:
            errors.append(0.0)
        platform = point["platform"]
        print(f"{seed:3} {point['collective']}/{point['algorithm']}, {point['ranks']} ranks, "
              f"{point['ranks_per_node']} a node, {point['size']} B, {platform.get('topology', 'fat_tree')}, "
              f"{platform['routing']}: {flow.cpu_seconds:.2f} s, {cost_ratios[-1]:.1f} x loggp, {error_text}",
              flush=True)
    print(f"cost over loggp: median {statistics.median(cost_ratios):.1f}, worst {max(cost_ratios):.1f}, "
          f"{sum(ratio > 10 for ratio in cost_ratios)} of {len(cost_ratios)} above 10")
    magnitudes = [abs(error) for error in errors]
    print(f"error: median {statistics.median(magnitudes):.2%}, worst {max(magnitudes):.2%}, "
          f"{sum(error > 0.01 for error in magnitudes)} of {len(errors)} above 1%, "
          f"{sum(error > 0.03 for error in magnitudes)} above 3%")


def compare_growth(options: argparse.Namespace) -> None:
    for collective, algorithm in [("alltoall", "linear"), ("alltoall", "windowed"), ("allreduce", "ring")]:
        small, large = (run_point(options, {"platform": "hdr", "ranks": ranks, "placement": "random", "size": "64KiB",
                                            "collective": collective, "algorithm": algorithm}, "flow")
                        for ranks in (200, 632))
        print(f"{collective}/{algorithm}: ten times the messages takes "
              f"{large.cpu_seconds / small.cpu_seconds:.1f} times the time", flush=True)


def compare_extrapolation(options: argparse.Namespace) -> None:
    tree = {"preset": "ndr", "down": [16, 256], "up": [1, 8]}
    for keys in [{"collective": "allreduce", "algorithm": "ring", "size": "64MiB", "ranks": 2100},
                 {"collective": "allgather", "algorithm": "ring", "size": "1KiB", "ranks": 2880, "ranks_per_node": 32},
                 {"collective": "alltoall", "algorithm": "pairwise_shifted", "size": "64KiB", "ranks": 2880,
                  "ranks_per_node": 16},
                 {"collective": "allgather", "algorithm": "ring", "size": "1KiB", "ranks": 2880,
                  "noise": {"jitter": "200ns"}},
                 {"collective": "alltoall", "algorithm": "auto", "size": "64KiB", "ranks": 3072, "ranks_per_node": 64}]:
        sampled, full = (run_point(options, {"platform": tree, **keys}, model) for model in ("flow", "flow_exact"))
        error = f"{sampled.row['time_s'] / full.row['time_s'] - 1:+.2%}" if full.row and sampled.row else "timed out"
        print(f"{json.dumps(keys)}: {error}, {sampled.cpu_seconds:.1f} s against {full.cpu_seconds:.1f} s", flush=True)


def main() -> None:
    suites = {"random": compare_random_points, "growth": compare_growth, "extrapolation": compare_extrapolation}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="+", choices=suites)
    parser.add_argument("--program", type=Path, default=Path(__file__).resolve().parents[2] / "build" / "collsim")
    parser.add_argument("--points", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--timeout", type=float, default=120, help="CPU seconds for each run")
    options = parser.parse_args()
    for name in options.suites:
        suites[name](options)


if __name__ == "__main__":
    main()

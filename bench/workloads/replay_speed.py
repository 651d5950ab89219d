#!/usr/bin/env python3
"""Measures the replay of workloads beside its peers, and prints a Markdown table.

Usage: bench/workloads/replay_speed.py BUILD_DIRECTORY [CASE...]
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from operator import attrgetter
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from measure import Usage, measure

Json = dict[str, Any]

RANK_COUNT = 1024
PLATFORM = {"topology": "star", "hosts": RANK_COUNT, "bandwidth": "10GB/s", "latency": "1us"}
# The settings under which SMPI's network is the flow model, with the algorithm of the scenario.
SMPI_OPTIONS = ["--cfg=network/model:CM02", "--cfg=network/crosstraffic:0", "--cfg=network/TCP-gamma:1e30",
                "--cfg=surf/precision:1e-15", "--cfg=contexts/stack-size:64", "--cfg=smpi/allreduce:rdb",
                "--cfg=smpi/display-timing:yes"]
# SMPI adds this envelope to every message.
SMPI_HEADER_BYTES = 16


def run_command(command: list[str | Path], directory: Path) -> Usage:
    usage: Usage = measure(command, directory, cap=600, sample_every=1)
    return usage


def run_scenario(program: Path, directory: Path, scenario: Json) -> tuple[Usage, Json]:
    (directory / "scenario.json").write_text(json.dumps(scenario))
    usage = run_command([program, "run", "scenario.json", "--json", "-", "--no-verify"], directory)
    return usage, json.loads(usage.output)["results"][0]


def generate_solver_actions(rank: int, iteration_count: int) -> Iterator[str]:
    """A halo exchange on a periodic 32 x 32 grid, computation, and a dot product."""
    row, column = divmod(rank, 32)
    neighbours = [row * 32 + (column + 1) % 32, row * 32 + (column - 1) % 32,
                  (rank + 32) % RANK_COUNT, (rank - 32) % RANK_COUNT]
    yield "init"
    for _ in range(iteration_count):
        yield from (f"irecv {peer} 0 16384 0" for peer in neighbours)
        yield from (f"isend {peer} 0 16384 0" for peer in neighbours)
        yield from ("waitall 8", "compute 100000", "allreduce 1 0 0")
    yield "finalize"


def write_solver_trace(directory: Path, iteration_count: int) -> Json:
    for rank in range(RANK_COUNT):
        actions = generate_solver_actions(rank, iteration_count)
        (directory / f"rank{rank}.txt").write_text("".join(f"{rank} {action}\n" for action in actions))
    (directory / "index").write_text("".join(f"rank{rank}.txt\n" for rank in range(RANK_COUNT)))
    return {"platform": {**PLATFORM, "header_bytes": SMPI_HEADER_BYTES}, "algorithm": "recursive_doubling",
            "workload": {"format": "simgrid", "path": "index", "gigaflops": 1}}


def compare_with_smpirun(program: Path, directory: Path) -> str:
    usage, row = run_scenario(program, directory, write_solver_trace(directory, 10))
    (directory / "platform.json").write_text(json.dumps(PLATFORM))
    subprocess.run([program, "export", "platform.json", "--output", "."], cwd=directory,
                   check=True, capture_output=True)
    peer = run_command(["smpirun", "-np", str(RANK_COUNT), "-platform", "platform.xml", "-hostfile", "hosts",
                        "-replay", "index", *SMPI_OPTIONS], directory)
    peer_time = float(re.findall(r"Simulated time: (\S+) seconds", (directory / "stderr").read_text())[-1])
    return (f"| Solver trace on 1,024 ranks, against `smpirun -replay` | {usage.cpu:.2f} s | {peer.cpu:.2f} s "
            f"| {peer.cpu / usage.cpu:.0f} times faster; simulated time {row['time_s'] / peer_time - 1:+.2%} |")


def write_ring_goal(directory: Path, step_count: int) -> Json:
    with open(directory / "ring.goal", "w") as goal:
        goal.write(f"num_ranks {RANK_COUNT}\n")
        for rank in range(RANK_COUNT):
            goal.write(f"rank {rank} {{\n")
            for step in range(step_count):
                goal.write(f"s{step}: send 1024b to {(rank + 1) % RANK_COUNT} tag 0\n"
                           f"r{step}: recv 1024b from {(rank - 1) % RANK_COUNT} tag 0\n")
                if step > 0:
                    goal.write(f"s{step} requires r{step - 1}\nr{step} requires r{step - 1}\n")
            goal.write("}\n")
    return {"platform": PLATFORM, "model": "loggp", "workload": {"format": "goal", "path": "ring.goal"}}


def compare_goal_with_builtin(program: Path, directory: Path) -> str:
    """A ring allgather on 1,024 ranks has 1,047,552 messages."""
    short, _ = run_scenario(program, directory, write_ring_goal(directory, RANK_COUNT // 10))
    trace = write_ring_goal(directory, RANK_COUNT - 1)
    # With explicit counts, no step of the ring is skipped.
    builtin = {"platform": PLATFORM, "model": "loggp", "ranks": RANK_COUNT, "collective": "allgatherv",
               "algorithm": "ring", "datatype": "byte", "counts": [1024] * RANK_COUNT}
    rounds = [[run_scenario(program, directory, scenario)[0] for scenario in (trace, builtin)] for _ in range(3)]
    usage, peer = (min(runs, key=attrgetter("cpu")) for runs in zip(*rounds))
    return (f"| A million messages of GOAL, against the built-in ring | {usage.cpu:.2f} s | {peer.cpu:.2f} s "
            f"| {usage.cpu / peer.cpu:.1f} times the time |\n"
            f"| Memory for that file, against a tenth of it | {usage.largest_rss / 1e6:.1f} MB "
            f"| {short.largest_rss / 1e6:.1f} MB | {usage.largest_rss / short.largest_rss:.2f} times the memory |")


def compare_trace_lengths(program: Path, directory: Path) -> str:
    short, long = (run_scenario(program, directory, write_solver_trace(directory, count))[0].largest_rss / 1e6
                   for count in (100, 1000))
    return (f"| Memory for 1,000 iterations, against 100 | {long:.1f} MB | {short:.1f} MB "
            f"| {long / short:.2f} times the memory |")


CASES: dict[str, Callable[[Path, Path], str]] = {
    "smpirun": compare_with_smpirun, "goal": compare_goal_with_builtin, "memory": compare_trace_lengths}


def main() -> None:
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= CASES.keys():
        raise SystemExit(f"{__doc__}\nThe cases are {', '.join(CASES)}.")
    program = Path(sys.argv[1]).resolve() / "collsim"
    print("| Case | Replay | Peer | Ratio |\n|---|---|---|---|")
    for name in sys.argv[2:] or CASES:
        with tempfile.TemporaryDirectory() as directory:
            print(CASES[name](program, Path(directory)), flush=True)


if __name__ == "__main__":
    main()

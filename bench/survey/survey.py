#!/usr/bin/env python3
"""Times whole collsim processes on many kinds of input, and every command and backend."""

import argparse
import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parent.parent))
from measure import measure

SOURCE = Path(__file__).resolve().parents[2]
WIRES = {"bandwidth": "100Gbps", "latency": "500ns"}
LARGE_TREE = {"topology": "fat_tree", "down": [64, 32, 32], "up": [1, 32, 32], **WIRES}
DRAGONFLY = {"topology": "dragonfly", "groups": 16, "chassis": 6, "routers": 16, "hosts_per_router": 8, **WIRES}
TORUS = {"topology": "torus", "dimensions": [10, 10, 10], **WIRES}
BACKBONE = """<platform version="4.1">
  <cluster id="c" prefix="h" suffix="" radical="0-2999" speed="1Gf" bw="100Gbps" lat="500ns"
           bb_bw="4000Gbps" bb_lat="100ns"/>
</platform>"""


def call(platform, ranks, collective, algorithm, size, **more):
    sizes = {"groups": ranks} if isinstance(ranks, list) else {"ranks": ranks}
    choice = {"algorithm": algorithm} if algorithm else {}
    return {"platform": platform, **sizes, "collective": collective, **choice, "size": size, **more}


SEGMENTED = {"name": "binary", "segment": "8KiB"}
SCENARIOS = {
    "Ring allreduce, 777 ranks": call("hdr", 777, "allreduce", "ring", "4MiB"),
    "The same, with noise": call("hdr", 777, "allreduce", "ring", "4MiB", noise={"jitter": "1us"}),
    "The same, on an XML backbone": call("backbone.xml", 777, "allreduce", "ring", "4MiB"),
    "`auto` allreduce, 9,999 ranks, 99 a node": call("hdr", 9999, "allreduce", "auto", "64KiB", ranks_per_node=99),
    "Recursive doubling, 50,001 scattered and late ranks": call(
        LARGE_TREE, 50001, "allreduce", "recursive_doubling", "64KiB", placement="random",
        arrivals={"distribution": "exponential", "mean": "20us"}),
    "Rabenseifner, 12,001 ranks on a dragonfly": call(DRAGONFLY, 12001, "allreduce", "rabenseifner", "1MiB"),
    "Segmented bcast, 777 ranks": call("hdr", 777, "bcast", SEGMENTED, "2MiB"),
    "The same, on a torus": call(TORUS, 777, "bcast", SEGMENTED, "2MiB"),
    "SHARP allreduce of 1 MiB, 4,001 ranks": call(
        {"preset": "hdr", "sharp": "quantum"}, 4001, "allreduce", None, "1MiB", chain=["sharp", "auto"]),
    "Uneven allgatherv, 30,001 ranks": call(LARGE_TREE, 30001, "allgatherv", "bruck", "64B", counts="uneven"),
    "Uneven alltoallv, 701 ranks": call("hdr", 701, "alltoallv", "pairwise_shifted", "16KiB", counts="uneven"),
    "Allreduce between groups of 30,001 and 20,000": call(LARGE_TREE, [30001, 20000], "allreduce", "auto", "8B"),
    "Linear alltoall with host costs, 201 ranks": call("hdr", 201, "alltoall", "linear", "16KiB"),
    "The same, under `loggp`": call("hdr", 201, "alltoall", "linear", "16KiB", model="loggp"),
    "Swing allreduce, 1,000 ranks": call("hdr", 1000, "allreduce", "swing", "4MiB"),
    "Bruck alltoall, 1,000 ranks": call("hdr", 1000, "alltoall", "bruck", "8B"),
    "PAT reduce-scatter, 5,376 ranks, 56 a node": call(
        "ndr", 5376, "reduce_scatter_block", "pat", "64B", ranks_per_node=56),
    "Ring allreduce, 100,000 ranks": call(
        {"preset": "ndr", "down": [32, 32, 100]}, 100000, "allreduce", "ring", "1GiB"),
    "10,000 iterations of a solver, 512 ranks": {
        "platform": "hdr", "ranks": 512, "ranks_per_node": 32,
        "workload": {"repeat": 10000, "steps": [{"halo": "16KiB"}, {"compute": "100us"},
                                                {"collective": "allreduce", "size": "8B"}]}},
}

FILES = {
    "small.json": call("hdr", 2, "allreduce", "ring", "8B"),
    "sweep.json": call("hdr", "2..40", "allreduce", ["ring", "rabenseifner"], "8B..1MiB"),
    "pair.json": call("hdr", 2, "allreduce", ["ring", "rabenseifner"], "8B..1MiB"),
    "many.json": call("hdr", 100, "allreduce", "rabenseifner", "1MiB"),
}
# Later ones read what earlier ones write.
COMMANDS = {
    "`run`, one point": "run small.json",
    "`run`, 1,404 points": "run sweep.json --json sweep.out",
    "The same, with `--no-verify`": "run sweep.json --no-verify",
    "The same, with `--html`": "run sweep.json --no-verify --html page.html",
    "`run --backend smpi`, 100 ranks": "run many.json --backend smpi",
    "`run --backend mpi`, 36 points": "run pair.json --backend mpi",
    "`merge` of the 1,404 into CSV": "merge sweep.out --csv sweep.csv",
    "`calibrate` on them": "calibrate sweep.out --output fitted.json",
    "`tune`, the example": "tune tuning.json --format openmpi --output rules.txt",
    "`verify`, one algorithm": "verify allreduce/ring",
    "`list`": "list",
    "`export`": "export hdr --output exported",
}


def print_row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="run only the rows whose names match")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build directory")
    parser.add_argument("--cap", type=float, default=60, help="CPU seconds for each run")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        (directory / "backbone.xml").write_text(BACKBONE)
        shutil.copy(SOURCE / "scenarios/examples/tuning.json", directory)
        for file, scenario in FILES.items():
            (directory / file).write_text(json.dumps(scenario))

        def run(*words):
            usage = measure([options.build.resolve() / "collsim", *words], directory, options.cap, 0.1)
            return usage, f"{'over ' * usage.timed_out}{usage.cpu:.2g} s"

        print_row("Call", "Messages", "Timed", "ns a message", "Checked and timed")
        for title, scenario in SCENARIOS.items():
            if not re.search(options.pattern, title):
                continue
            (directory / "call.json").write_text(json.dumps(scenario))
            usage, timed = run("run", "call.json", "--no-verify", "--json", "-")
            if usage.timed_out:
                print_row(title, "", timed, "", "")
                continue
            messages = json.loads(usage.output)["results"][0]["messages"]
            print_row(title, f"{messages:,}", timed, f"{usage.cpu / messages * 1e9:,.0f}", run("run", "call.json")[1])

        print()
        print_row("Command", "CPU time", "Wall time")
        for title, command in COMMANDS.items():
            if re.search(options.pattern, title):
                usage, cpu = run(*command.split())
                print_row(title, cpu, f"{usage.wall:.2g} s")


if __name__ == "__main__":
    main()

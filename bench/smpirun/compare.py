#!/usr/bin/env python3
"""Times whole `collsim run --no-verify` processes beside smpirun at its fastest.

example: bench/smpirun/compare.py basic linear_spread
"""

import argparse
import functools
import json
import statistics
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parent.parent))
from cases import BUILT_IN, GROWTH, LARGE, LARGE_YARDSTICK, SETS, TWELVE
from measure import Usage, measure

SMPI_SETTINGS = [
    "network/model:CM02", "network/crosstraffic:0", "network/TCP-gamma:1e30", "surf/precision:1e-15",
    "smpi/simulate-computation:no", "smpi/send-is-detached-thresh:0", "smpi/host-speed:1Gf",
    "contexts/stack-size:64", "contexts/guard-size:0",
]


class Bench:
    def __init__(self, options, directory):
        self.options = options
        self.directory = directory
        # smpirun splits paths at spaces.
        (directory / "peer").symlink_to(options.build.resolve() / "bench/libsmpirun_peer.so")

    def collsim(self, case):
        """Returns the median run with the highest memory, and the row of results."""
        (self.directory / "scenario.json").write_text(json.dumps(case.scenario()))
        command = [self.options.build.resolve() / "collsim", "run", "scenario.json", "--no-verify",
                   "--model", case.model, "--json", "-"]
        runs = [measure(command, self.directory, self.options.cap, 1) for _ in range(self.options.runs)]
        usage = sorted(runs, key=lambda run: run.cpu)[len(runs) // 2]
        # Close sampling slows a run, and can still miss a brief peak, which RSS never does.
        sampled = measure(command, self.directory, self.options.cap, 0.002)
        usage.memory = max(sampled.memory, sampled.largest_rss)
        if usage.timed_out:
            raise SystemExit(f"collsim reached the cap on {case}")
        return usage, json.loads(usage.output)["results"][0]

    @functools.cache
    def smpirun(self, name):
        store = self.options.peer_results
        known = json.loads(store.read_text()) if store and store.exists() else {}
        if name not in known:
            known[name] = asdict(self.run_smpirun(TWELVE[name]))
            if store:
                store.write_text(json.dumps(known, indent=1))
        return Usage(**known[name])

    def run_smpirun(self, case):
        (self.directory / "platform.xml").write_text(case.platform_xml())
        (self.directory / "hosts").write_text(case.host_file())
        (self.directory / "arrivals").write_text("\n".join(map(repr, case.arrivals())))
        algorithm = f"smpi/{case.collective}:{BUILT_IN[case.collective, case.algorithm]}"
        command = ["smpirun", "-no-privatize", "-np", str(case.ranks), "-platform", "platform.xml",
                   "-hostfile", "hosts", "--log=root.thres:warning",
                   *(f"--cfg={setting}" for setting in [*SMPI_SETTINGS, algorithm]),
                   "./peer", case.collective, str(case.size), "arrivals"]
        usage = measure(command, self.directory, self.options.cap, 0.1)
        if not usage.timed_out and not usage.output:
            raise SystemExit(f"smpirun ended without a result on {case}")
        return usage


def print_row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def costs(usage):
    over = "over " if usage.timed_out else ""
    return f"{over}{usage.cpu:.3g} s, {usage.wall:.3g} s, {usage.memory / 1e6:.0f} MB"


def compare(bench, names):
    print_header("Case", "collsim: CPU, wall, memory", "smpirun: CPU, wall, memory", "CPU ratio",
                 "Wall ratio", "collsim predicts", "smpirun predicts")
    ratios = []
    for name in names:
        theirs = bench.smpirun(name)
        ours, row = bench.collsim(TWELVE[name])
        ratios.append((theirs.cpu / ours.cpu, theirs.wall / ours.wall))
        print_row(name, costs(ours), costs(theirs), *(f"{ratio:.0f}" for ratio in ratios[-1]),
                  f"{row['time_s'] * 1e6:.3f} us",
                  "nothing" if theirs.timed_out else f"{float(theirs.output) * 1e6:.3f} us")
    means = (f"{statistics.geometric_mean(column):.0f}" for column in zip(*ratios))
    print_row("geometric mean", "", "", *means, "", "")


def compare_large(bench, names):
    print_header("Case", "collsim: CPU, wall, memory", f"smpirun on {LARGE_YARDSTICK}", "Predicted")
    for name in names:
        ours, row = bench.collsim(LARGE[name])
        print_row(name, costs(ours), costs(bench.smpirun(LARGE_YARDSTICK)),
                  f"{row['time_s'] * 1e6:.3f} us")


def compare_growth(bench, names):
    print_header("Case", "Messages", "CPU time", "Time for ten times the messages")
    for name in names:
        (small, few), (large, many) = (bench.collsim(case) for case in GROWTH[name])
        growth = 10 * (large.cpu / many["messages"]) / (small.cpu / few["messages"])
        print_row(name, f"{few['messages']:,} to {many['messages']:,}",
                  f"{small.cpu:.3g} s to {large.cpu:.3g} s", f"{growth:.1f} times")


def main():
    known = [*SETS, *TWELVE, *LARGE, *GROWTH]
    parser = argparse.ArgumentParser(description=__doc__, epilog="cases: " + " ".join(known),
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", default=["twelve", "large", "growth"])
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build directory")
    parser.add_argument("--cap", type=float, default=120, help="CPU seconds; a run is counted at them")
    parser.add_argument("--runs", type=int, default=3, help="of collsim; the median counts")
    parser.add_argument("--peer-results", type=Path, help="keep smpirun's runs here, and reuse them")
    options = parser.parse_args()
    names = [name for case in options.cases for name in SETS.get(case, [case])]
    if unknown := set(names) - set(known):
        parser.error(f"unknown case {unknown.pop()}; the cases are {' '.join(known)}")
    for part in ("collsim", "bench/libsmpirun_peer.so"):
        if not (options.build / part).exists():
            parser.error(f"there is no {options.build / part}; build with -DCOLLSIM_BUILD_BENCHMARKS=ON")

    with tempfile.TemporaryDirectory() as directory:
        bench = Bench(options, Path(directory))
        for table, cases in ((compare, TWELVE), (compare_large, LARGE), (compare_growth, GROWTH)):
            if chosen := [name for name in cases if name in names]:
                table(bench, chosen)


if __name__ == "__main__":
    main()

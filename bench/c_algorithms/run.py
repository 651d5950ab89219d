#!/usr/bin/env python3
"""Measures C algorithms: verify beside their coroutine twins, and run beside smpirun.

example: bench/c_algorithms/run.py verify smpirun memory
"""

import argparse
import dataclasses
import json
import subprocess
import sys
import tempfile
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
sys.dont_write_bytecode = True
sys.path[:0] = [str(BENCH / "smpirun"), str(BENCH)]
from cases import MIB, TREE_1K, TREE_16K, Case
from compare import SMPI_SETTINGS, print_header, print_row
from measure import Usage, measure

SOURCES = BENCH.parent / "tests" / "importers"
TWINS = {"allreduce/c_ring": "allreduce/ring", "allreduce/c_doubling": "allreduce/recursive_doubling",
         "allgather/c_ring": "allgather/ring", "allgather/c_bruck": "allgather/bruck",
         "bcast/c_binomial": "bcast/binomial"}
TIMED_CASES = [Case("allreduce", "c_ring", 1024, MIB, TREE_1K), Case("allreduce", "c_doubling", 16384, 8, TREE_16K)]


class Bench:
    def __init__(self, build: Path, directory: Path, cpu_limit: float) -> None:
        self.build, self.directory, self.cpu_limit = build, directory, cpu_limit
        self.plugin = directory / "libcollectives.so"
        subprocess.run([build / "collsim-cc", "-O2", "-o", self.plugin, *SOURCES.glob("*.c")], check=True)

    def run_collsim(self, *arguments: str) -> Usage:
        command = [self.build / "collsim", *arguments, "--plugin", self.plugin, "--json", "-"]
        usage: Usage = measure(command, self.directory, self.cpu_limit, 0.05)
        return usage

    def time_case(self, case: Case) -> Usage:
        (self.directory / "scenario.json").write_text(json.dumps({**case.scenario(), "in_place": True}))
        return self.run_collsim("run", "scenario.json", "--no-verify")

    def compare_verify(self) -> None:
        print_header("Algorithm, on 1 to 33 ranks", "C: CPU, cases", "Coroutine: CPU, cases", "Ratio",
                     "Ratio for each case")
        for names in TWINS.items():
            runs = [self.run_collsim("verify", name, "--ranks", "1..33", "--jobs", "1") for name in names]
            counts = [json.loads(run.output)["cases"] for run in runs]
            print_row(names[0], *(f"{run.cpu:.2f} s, {count}" for run, count in zip(runs, counts)),
                      f"{runs[0].cpu / runs[1].cpu:.1f}", f"{runs[0].cpu / counts[0] / (runs[1].cpu / counts[1]):.1f}")

    def compare_smpirun(self) -> None:
        subprocess.run(["smpicc", "-O2", f"-I{SOURCES}", "-o", "smpi_main", Path(__file__).with_name("smpi_main.c"),
                        SOURCES / "reductions.c"], cwd=self.directory, check=True)
        print_header("Case", "collsim: CPU", "smpirun: CPU", "Ratio", "collsim predicts", "smpirun predicts")
        for case in TIMED_CASES:
            ours = self.time_case(case)
            (self.directory / "platform.xml").write_text(case.platform_xml())
            (self.directory / "hosts").write_text(case.host_file())
            peer = measure(["smpirun", "-no-privatize", "-np", str(case.ranks), "-platform", "platform.xml",
                            "-hostfile", "hosts", "--log=root.thres:warning",
                            *(f"--cfg={setting}" for setting in SMPI_SETTINGS), "./smpi_main",
                            case.algorithm.removeprefix("c_"), str(case.size)], self.directory, self.cpu_limit, 0.1)
            bound = "over " if peer.timed_out else ""
            print_row(f"{case.algorithm}, {case.ranks} ranks", f"{ours.cpu:.2f} s", f"{bound}{peer.cpu:.1f} s",
                      f"{bound}{peer.cpu / ours.cpu:.0f}",
                      f"{json.loads(ours.output)['results'][0]['time_s'] * 1e6:.3f} us",
                      "nothing" if peer.timed_out else f"{float(peer.output) * 1e6:.3f} us")

    def compare_memory(self) -> None:
        sizes = {"8 KiB": 8 << 10, "1 GiB": 1 << 30}
        print_header("Case", *(f"Peak memory at {name}" for name in sizes))
        for case in TIMED_CASES:
            runs = [self.time_case(dataclasses.replace(case, size=size)) for size in sizes.values()]
            print_row(f"{case.algorithm}, {case.ranks} ranks", *(f"{run.largest_rss / 1e6:.0f} MB" for run in runs))


def main() -> None:
    tables = {"verify": Bench.compare_verify, "smpirun": Bench.compare_smpirun, "memory": Bench.compare_memory}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="+", choices=tables)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build directory")
    parser.add_argument("--cpu-limit", type=float, default=300, help="CPU seconds after which a run is stopped")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        bench = Bench(options.build.resolve(), Path(directory), options.cpu_limit)
        for table in options.tables:
            tables[table](bench)


if __name__ == "__main__":
    main()

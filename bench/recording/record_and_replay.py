"""Records three programs on two Open MPI ranks, and replays them on this machine's calibration.

Prints the recording overhead and the replay's error.
"""

import argparse
import json
import re
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

SOURCES = Path(__file__).resolve().parent
MPIRUN = ["mpirun", "--allow-run-as-root", "--mca", "pml", "ob1", "--mca", "btl", "self,vader", "-n", "2"]
SCALAPACK_TESTS = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"), "scalapack/openmpi-tests")
PROGRAMS = {"halo_solver": ["./halo_solver", "1024", "16", "3000"], "xdlu": [str(SCALAPACK_TESTS / "xdlu")],
            "hpcc": ["hpcc"]}
# Two matrices, two block sizes, and the grids 1x2 and 2x1.
LU_INPUT = "\n".join(["'LU'", "'MPI'", "'LU.out'", "6", "2", "300 500", "300 500", "2", "16 32", "1", "3", "1", "3",
                      "2", "1 2", "2 1", "1.0", "F", ""])


def run(directory: Path, *command: str | Path) -> str:
    return subprocess.run(command, cwd=directory, check=True, text=True, capture_output=True).stdout


def prepare_inputs(directory: Path) -> None:
    run(directory, "mpicc", "-O2", SOURCES / "halo_solver.c", "-o", "halo_solver")
    run(directory, "mpicc", "-O2", SOURCES.parent / "accuracy" / "ping_pong.c", "-o", "ping_pong")
    run(directory, "mpicc", "-O2", "-shared", "-fPIC", SOURCES / "elapsed_time.c", "-o", "elapsed_time.so", "-ldl")
    (directory / "LU.dat").write_text(LU_INPUT)
    hpcc_input = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    (directory / "hpccinf.txt").write_text(re.sub(r"2( +Ps)", r"1\1", hpcc_input))


def measure_elapsed(directory: Path, program: list[str], dropin: Path | None = None, trace: str = "") -> float:
    variables = [f"LD_PRELOAD=./elapsed_time.so:{dropin or ''}", "COLLSIM_CHAIN=native", f"COLLSIM_TRACE={trace}"]
    output = run(directory, *MPIRUN, "env", "OPENBLAS_NUM_THREADS=1", *variables, *program)
    return float(output.rpartition("elapsed_s=")[2].split()[0])


def sum_trace_times(path: Path) -> tuple[float, float]:
    """A rank's recorded computation and communication, in seconds."""
    with path.open() as file:
        times = [line.split(maxsplit=2)[:2] for line in file if line[0].isdigit()]
    return sum(int(pair[0]) for pair in times) / 1e9, sum(int(pair[1]) for pair in times) / 1e9


def replay_trace(directory: Path, collsim: Path, trace: str) -> Any:
    scenario = {"platform": "machine.json", "ranks_per_node": 2, "algorithm": "openmpi",
                "workload": {"format": "collsim", "path": trace}}
    (directory / "replay.json").write_text(json.dumps(scenario))
    return json.loads(run(directory, collsim, "run", "replay.json", "--no-verify", "--json", "-"))["results"][0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda text: Path(text).resolve(), help="collsim's build directory")
    parser.add_argument("--rounds", type=int, default=5, help="alternating runs; the fastest of each kind counts")
    parser.add_argument("--directory", type=Path, help="keeps the traces and the platform there")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        directory = (arguments.directory or Path(temporary)).resolve()
        directory.mkdir(exist_ok=True)
        prepare_inputs(directory)
        collsim, dropin = arguments.build / "collsim", arguments.build / "libcollsim_pmpi.so"
        (directory / "ping_pong.csv").write_text(run(directory, *MPIRUN, "./ping_pong"))
        run(directory, collsim, "calibrate", "ping_pong.csv", "--output", "machine.json")
        print("| Program | Recorded run | Overhead | Replay's error | In MPI | Error of that part |\n" + "|---" * 6 + "|")
        for name, program in PROGRAMS.items():
            plain_times, traced_times = [], {}
            for index in range(arguments.rounds):
                plain_times.append(measure_elapsed(directory, program))
                traced_times[f"{name}-{index}"] = measure_elapsed(directory, program, dropin, f"{name}-{index}")
            trace = min(traced_times, key=traced_times.__getitem__)
            ranks = [sum_trace_times(path) for path in (directory / trace).iterdir()]
            total = max(sum(times) for times in ranks)
            compute = sum(rank[0] for rank in ranks) / len(ranks)
            replayed = replay_trace(directory, collsim, trace)["time_s"]
            print(f"| `{name}` | {total:.3f} s | {traced_times[trace] / min(plain_times) - 1:+.1%} "
                  f"| {replayed / total - 1:+.1%} | {1 - compute / total:.0%} "
                  f"| {(replayed - compute) / (total - compute) - 1:+.0%} |", flush=True)


if __name__ == "__main__":
    main()

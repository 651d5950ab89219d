"""Records the halo solver under smpirun on one platform, and replays it on others.

Prints the replay's error against smpirun's own time on each platform.
"""

import argparse
import itertools
import json
import subprocess
import tempfile
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
RANK_COUNT = 16
# SMPI adds 16 bytes to every message.
COMMON_KEYS = {"header_bytes": 16}
PLATFORMS: dict[str, dict[str, object]] = {
    "star, 100 Gb/s, 0.5 us (recorded)": {"topology": "star", "hosts": 16, "bandwidth": "100Gbps", "latency": "500ns"},
    "star, 1 Gb/s, 20 us": {"topology": "star", "hosts": 16, "bandwidth": "1Gbps", "latency": "20us"},
    "tapered fat tree, 10 Gb/s, 5 us": {"topology": "fat_tree", "down": [4, 4], "up": [1, 1], "bandwidth": "10Gbps",
                                        "latency": "5us"}}


def run(directory: Path, *command: str | Path) -> str:
    done = subprocess.run(command, cwd=directory, check=False, text=True, capture_output=True)
    if done.returncode != 0:
        raise SystemExit(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout


def run_solver(directory: Path, collsim: Path, trace: str, computes: str) -> float:
    run(directory, collsim, "export", "platform.json", "--output", ".")
    output = run(directory, "env", "COLLSIM_CHAIN=native", f"COLLSIM_TRACE={trace}", "sh", "smpirun.sh",
                 "-np", str(RANK_COUNT), f"--cfg=smpi/simulate-computation:{computes}", "--cfg=smpi/allreduce:rdb",
                 "./traced_solver" if trace else "./solver", "1024", "16", "200")
    return float(output.split()[-2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda text: Path(text).resolve(), help="collsim's build directory")
    build = parser.parse_args().build
    with tempfile.TemporaryDirectory() as temporary:
        directory = Path(temporary)
        run(directory, "smpicc", "-O2", SOURCES / "halo_solver.c", "-o", "solver")
        run(directory, "smpicc", "-O2", SOURCES / "halo_solver.c", "-o", "traced_solver", "-Wl,--no-as-needed",
            f"-L{build}", "-lcollsim_pmpi_smpi", f"-Wl,-rpath,{build}")
        (directory / "replay.json").write_text(json.dumps(
            {"platform": "platform.json", "algorithm": "recursive_doubling",
             "workload": {"format": "collsim", "path": "trace"}}))
        print("| Computation | Platform | `smpirun` | Replay | Error |\n|---|---|---|---|---|")
        for computes, (index, (name, platform)) in itertools.product(("no", "yes"), enumerate(PLATFORMS.items())):
            (directory / "platform.json").write_text(json.dumps(platform | COMMON_KEYS))
            expected = run_solver(directory, build / "collsim", "trace" if index == 0 else "", computes)
            report = json.loads(run(directory, build / "collsim", "run", "replay.json", "--json", "-"))
            replayed = report["results"][0]["time_s"]
            print(f"| {computes} | {name} | {expected * 1e3:.2f} ms | {replayed * 1e3:.2f} ms "
                  f"| {replayed / expected - 1:+.1%} |", flush=True)


if __name__ == "__main__":
    main()

"""The time and memory of a command and all its descendants."""

import os
import select
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Usage:
    cpu: float
    wall: float
    memory: int
    """Bytes: the highest sample of proportional set size, summed over the process tree."""
    largest_rss: int
    """Bytes: the true peak of the largest process, in which shared pages count in full."""
    timed_out: bool
    output: str


def _tree(pid):
    """Yields each process's proportional set size in bytes, and its CPU seconds."""
    directory = Path(f"/proc/{pid}")
    try:
        rollup = (directory / "smaps_rollup").read_text()
        ticks = (directory / "stat").read_text().rpartition(")")[2].split()[11:15]
        children = (directory / f"task/{pid}/children").read_text().split()
    except OSError:
        return
    kib = sum(int(line.split()[1]) for line in rollup.splitlines() if line.startswith("Pss:"))
    yield kib << 10, sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    for child in children:
        yield from _tree(child)


def measure(command, directory, cap, sample_every):
    """Runs `command` in `directory`, until it ends or has used `cap` seconds of CPU time."""
    with open(directory / "stdout", "w+") as output, open(directory / "stderr", "w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=directory, stdout=output, stderr=errors,
                                   process_group=0)
        ended = os.pidfd_open(process.pid)
        memory, timed_out = 0, False
        try:
            while not timed_out and not select.select([ended], [], [], sample_every)[0]:
                samples = list(_tree(process.pid))
                memory = max(memory, sum(size for size, _ in samples))
                timed_out = sum(cpu for _, cpu in samples) >= cap
            wall = time.perf_counter() - start
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            _, process.returncode, usage = os.wait4(process.pid, 0)
            os.close(ended)
    if process.returncode != 0 and not timed_out:
        raise SystemExit(f"{command[0]} failed:\n{(directory / 'stderr').read_text()[-2000:]}")
    return Usage(cpu=cap if timed_out else usage.ru_utime + usage.ru_stime,
                 wall=cap if timed_out else wall, memory=memory, largest_rss=usage.ru_maxrss << 10,
                 timed_out=timed_out, output=(directory / "stdout").read_text())

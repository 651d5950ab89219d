#!/usr/bin/env python3
"""Audits Open MPI 4.1.4 and MPICH 4.0.2 with the default settings, and holds the findings against
the faults that those versions are known to have.

Each finding's C program is compiled and run on both libraries. Then each library is audited with
collsim's drop-in preloaded, where nothing may be found. It exits with 0 only if every known fault
is found, with a program that fails, and no program fails where the audit passes its case.
"""

import argparse
import json
import os
import re
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Library:
    name: str
    suffix: str
    build: Path
    dropin: str
    """Relative to `build`."""
    options: list[str]
    known: dict[str, str]
    """Each known fault, and a pattern for the case of its finding."""


MPICH_LAUNCHER = Path(__file__).resolve().parents[2] / "tests" / "tuning" / "mpich_launcher.sh"
OPEN_MPI_FAULTS = {
    "bcast of matching types on 16 ranks": r"bcast ranks=16 .*other_type=",
    "allreduce of a displaced type": r"allreduce ranks=2 count=512 type=\S*indexed\S* op=user_sum$",
    "a sum of bytes saturates": r"allreduce .*type=uint8 op=sum",
    "inter scatterv of matching types": r"scatterv ranks=1\+1 .*other_type=",
    "block order in a short periodic dimension": r"neighbor_alltoall.? .*topology=cart\([12]p\) .*mode=nonblocking",
    "min or max of unsigned long": r"MPI_UNSIGNED_LONG op=(min|max)",
}
MPICH_FAULTS = {
    "reduce-scatter in place of unequal blocks": r"reduce_scatter ranks=\d+ .*(counts|spread)=.*in_place=yes",
    "reduce in place at root 1": r"reduce ranks=2 root=1 count=513 type=int32 op=sum in_place=yes$",
    "inter ibcast from a later root": r"bcast ranks=2\+2 root=[13] count=1 type=int32 mode=nonblocking",
    "min or max of unsigned types": r"type=uint\d+ op=(min|max)",
}
ONE_MACHINE = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "UCX_TLS": "self,sm",
}


def audit(library, directory, *options):
    command = [library.build / "collsim", "audit", "--json", "-", "--programs", directory]
    environment = os.environ | {"COLLSIM_BUILD": str(library.build)}
    run = subprocess.run([*command, *library.options, *options], env=environment, capture_output=True, text=True,
                         check=False)
    if run.returncode > 1:
        sys.exit(run.stderr)
    return json.loads(run.stdout), run.stderr


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed_audit(title, library, directory, *options):
    start, cpu = time.monotonic(), cpu_seconds()
    result, text = audit(library, directory, *options)
    launches = re.search(r"It took (\d+)", text)[1]
    print(
        f"{title}: {len(result['findings'])} findings in {result['cases']} cases, "
        f"{result['unchecked']} unchecked, {launches} launches, "
        f"{time.monotonic() - start:.0f} s, {cpu_seconds() - cpu:.0f} s of CPU",
        flush=True,
    )
    return result["findings"]


def program_fails(finding, library, directory):
    program = Path(directory) / "bug"
    subprocess.run([f"mpicc{library.suffix}", "-o", program, finding["program"]], check=True)
    ranks = sum(map(int, re.search(r"ranks=(\S+)", finding["case"])[1].split("+")))
    command = ["timeout", "-k", "2", "6", f"mpirun{library.suffix}", "-n", str(ranks), program]
    run = subprocess.run(command, env=os.environ | ONE_MACHINE, capture_output=True, check=False)
    return run.returncode != 0


def check_findings(library, other, directory):
    findings = timed_audit(library.name, library, directory)
    is_sound = True
    for finding in findings:
        finding["shown"] = program_fails(finding, library, directory)
        elsewhere = "passes"
        if program_fails(finding, other, directory):
            agrees = audit(other, Path(directory) / "other", "--case", finding["case"])[0]["findings"]
            elsewhere = "fails, as the case does," if agrees else "FAILS, BUT THE CASE PASSES,"
            is_sound &= bool(agrees)
        here = "fails" if finding["shown"] else "PASSES"
        print(f"  {finding['case']}: its program {here} here and {elsewhere} on {other.name}")
    print(f"  {sum(f['shown'] for f in findings)} of {len(findings)} programs fail on {library.name}")
    for fault, pattern in library.known.items():
        is_found = any(f["shown"] and re.search(pattern, f["case"]) for f in findings)
        print(f"  {'found' if is_found else 'MISSED'}: {fault}", flush=True)
        is_sound &= is_found
    return is_sound


def check_dropin(library, directory):
    dropin = library.build / library.dropin
    findings = timed_audit(f"The drop-in on {library.name}", library, directory, "--preload", dropin)
    for finding in findings:
        print(f"  {finding['case']}: {finding['message']}")
    return not findings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build directory for Open MPI, with the tests")
    parser.add_argument("--only", choices=["libraries", "dropin"])
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    open_mpi = Library("Open MPI", ".openmpi", build, "libcollsim_pmpi.so", [], OPEN_MPI_FAULTS)
    mpich = Library("MPICH", ".mpich", build, "tests/libmpich_dropin.so",
                    ["--launcher", shlex.quote(str(MPICH_LAUNCHER)), "--jobs", "2"], MPICH_FAULTS)
    results = []
    with tempfile.TemporaryDirectory() as directory:
        for library, other in (open_mpi, mpich), (mpich, open_mpi):
            if arguments.only != "dropin":
                results.append(check_findings(library, other, directory))
            if arguments.only != "libraries":
                results.append(check_dropin(library, directory))
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()

"""Open MPI and MPICH obey the files, and legal programs still work under them."""

import json
import subprocess

from harness import PROGRAM
from tuning import EVERYTHING, HERE, MPICH_LIBRARY, TuneTest, name_in

USE_RULES = "--mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_dynamic_rules_filename rules.json"
ORDERED = "type=int32 op=affine"
SMALL_MACHINE = ("--allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 "
                 "--mca btl self,vader --mca mpi_yield_when_idle 1")


class LibraryTest(TuneTest):
    def words_from(self, *command, **variables):
        done = subprocess.run(command, cwd=self.directory, text=True, capture_output=True, timeout=300,
                              env={**self.environment, "UCX_TLS": "self,sm", **variables})
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout.split()

    def assert_audit_finds_nothing_new(self, form, launcher, use_rules, *, whole, cases):
        """Audits the `whole` collectives. The libraries' own faults make that slow for the reductions,
        which get `cases` that a missing guard would break. A finding is new if it passes without the file."""
        ruled = {*whole, *(case.split()[0] for case in cases)}
        rows = self.table(*form, "--no-verify", platform="hdr", ranks=3, collective=sorted(ruled),
                          size="8B..1MiB x8")
        self.assertEqual({row.collective for row in rows if row.rule}, ruled)
        launch = [*launcher, "--launcher-options", use_rules]
        self.collsim("audit", *launch, *(f"--case={case} ranks=3" for case in cases))
        done = subprocess.run([PROGRAM, "audit", "--collective", ",".join(whole), "--mode", "blocking",
                               "--ranks", "3", "--json", "-", *launch],
                              cwd=self.directory, env=self.environment, text=True, capture_output=True)
        self.assertIn(done.returncode, (0, 1), done.stderr)
        audit = json.loads(done.stdout)
        self.assertGreater(audit["cases"], 100)
        for finding in audit["findings"]:
            self.collsim("audit", *launcher, "--case", finding["case"], status=1)


class OpenMpi(LibraryTest):
    def entered(self, ranks, calls, options=""):
        if not (self.directory / "calls").exists():
            self.words_from("mpicc.openmpi", "-rdynamic", HERE / "open_mpi_calls.c", "-o", "calls")
        return self.words_from("mpirun.openmpi", *f"{SMALL_MACHINE} {options}".split(), "-np",
                               str(ranks), "./calls", *(str(w) for call in calls for w in call[:2]))

    def test_it_switches_at_the_intended_sizes_and_ranks(self):
        rows = self.table("openmpi", *EVERYTHING, ranks=5, size="64B..256KiB x8",
                          collective=["bcast", "allreduce", "scatter", "reduce_scatter"])
        calls = list(self.calls_around(rows))
        usual, tuned = self.entered(5, calls), self.entered(5, calls, USE_RULES)
        self.assertEqual(tuned, [name_in(rule) if rule else default
                                 for (_, _, rule), default in zip(calls, usual, strict=True)])
        changed = {call[0] for call, old, new in zip(calls, usual, tuned) if old != new}
        self.assertEqual(len(changed), 4)
        self.assertEqual([name_in(row.default) for row in rows], usual[::2])
        self.assertEqual(self.entered(4, calls, USE_RULES), self.entered(4, calls))

    def test_the_default_that_a_gain_refers_to_is_the_one_that_runs(self):
        for ranks in (2, 6, 8):
            rows = self.table("openmpi", "--no-verify", ranks=ranks, size="8B..1MiB x2",
                              collective=["allgatherv", "reduce_scatter", "reduce_scatter_block"])
            self.assertEqual([name_in(row.default) for row in rows],
                             self.entered(ranks, [(row.collective, row.size) for row in rows]))

    def test_audit_finds_nothing_new_under_a_file_that_assumes_nothing(self):
        self.assert_audit_finds_nothing_new(
            ["openmpi"], [], USE_RULES, whole=["barrier", "bcast"],
            cases=[f"allreduce count={count} {ORDERED}" for count in (2, 64, 65536)])


class Confirmation(TuneTest):
    def test_a_rule_is_kept_only_if_it_is_no_slower_on_the_real_library(self):
        # With a slow reduction, the model prefers an algorithm that shares it between the ranks.
        platform = {"topology": "star", "bandwidth": "1GB/s", "latency": "1ns", "reduce_rate": "1GB/s"}
        keys = {"platform": platform, "ranks": 2, "collective": "reduce", "size": "64KiB"}
        [row] = self.table("openmpi", *EVERYTHING, **keys)
        self.assertIsNotNone(row.rule)
        report = self.tune("openmpi", *EVERYTHING, "--confirm", **keys).stdout
        # No test is timed, so the verdict only has to agree with the times and with the file.
        *_, default, default_unit, rule, rule_unit, verdict = next(
            line for line in report.splitlines() if row.rule in line and line.endswith(("kept", "slower"))
        ).replace("dropped: ", "").split()
        scale = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1}
        loss = float(rule) * scale[rule_unit] - float(default) * scale[default_unit]
        self.assertTrue(loss >= 0 if verdict == "slower" else loss <= 0, report)
        self.assertEqual(self.read("rules.json") == "0 # collectives\n", verdict == "slower")
        self.assertEqual([path.name for path in self.directory.glob("rules*")], ["rules.json"])

    def test_rules_for_another_library_are_refused(self):
        done = self.tune("mpich", "--base", MPICH_LIBRARY, "--confirm", status=2, ranks=2,
                         collective="allreduce", size="64B")
        self.assert_one_message(done, "rules are for mpich", "Open MPI")


class Mpich(LibraryTest):
    def orders(self, sizes, **variables):
        return self.words_from("mpirun.mpich", "-launcher", "fork", "-np", "3", "./calls",
                               *map(str, sizes), **variables)

    def test_it_switches_at_the_intended_size_and_keeps_legal_calls_right(self):
        rows = self.table("mpich", "--base", MPICH_LIBRARY, ranks=3, size=["64B", "32KiB"],
                          collective="all")
        self.words_from("mpicc.mpich", HERE / "mpich_calls.c", "-o", "calls")
        rows = [row for row in rows if row.collective == "reduce_scatter_block"]
        self.assertEqual((rows[-1].default, rows[-1].rule), ("recursive_halving", "pairwise"))
        [halving] = self.orders([64])
        [pairwise] = self.orders([64], MPIR_CVAR_REDUCE_SCATTER_BLOCK_INTRA_ALGORITHM="pairwise")
        self.assertNotEqual(halving, pairwise)
        first = min(row.size for row in rows if row.rule == "pairwise")
        self.assertEqual(
            self.orders([first - 8, first, (64 << 10) - 8, 64 << 10],
                        MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE="rules.json"),
            [halving, pairwise, pairwise, halving])

    def test_audit_finds_nothing_new_under_a_file(self):
        self.assert_audit_finds_nothing_new(
            ["mpich", "--base", MPICH_LIBRARY], ["--launcher", HERE / "mpich_launcher.sh"],
            "-genv MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE rules.json", whole=["alltoall"],
            cases=[f"allreduce count=2048 {ORDERED}", f"reduce_scatter count=64 {ORDERED}",
                   "reduce_scatter counts=4,40,4 type=int32 op=sum in_place=yes"])

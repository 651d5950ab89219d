"""Failures, interruptions, shards and baselines."""

import json
import os
import resource
import shlex
import signal
import subprocess
import time
from pathlib import Path

from harness import PLUGIN, PROGRAM, STAR, CommandTest, scenario

NOISY = scenario(ranks=[3, 4, 6], algorithm=["ring", "recursive_doubling"], size=["8B", "8kB"],
                 platform={**STAR, "hosts": 16}, placement="random", noise={"jitter": "1us"},
                 repeats=3, variants={"a": {}, "b": {"seed": 2}})


def bcast(algorithm, **changes):
    return scenario(collective="bcast", algorithm=algorithm, **changes)


def wait_for(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    raise TimeoutError


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


class LongStudies(CommandTest):
    def read_advice(self, **changes):
        # 2 * 200,000 * 199,999 messages, which flow_exact does not extrapolate.
        contents = scenario(ranks=200_000, algorithm="ring", size="1600kB", model="flow_exact", **changes)
        study = self.write("study.json", contents)
        with subprocess.Popen([PROGRAM, "run", study, "--no-verify", "-j1"], cwd=self.directory,
                              env=self.environment, stderr=subprocess.PIPE, text=True) as process:
            advice = next(line for line in process.stderr if "points after" not in line)
            process.kill()
        return advice

    def test_one_very_long_point_gets_an_estimate_and_the_name_of_a_faster_model(self):
        self.assertRegex(self.read_advice(),
                         r"about 8e\+10 messages, .* takes [\d.]+ (min|h)\. --model loggp ")

    def test_a_model_that_could_ignore_the_swept_key_is_not_named(self):
        advice = self.read_advice(placement=["block", "random"])
        self.assertIn("messages", advice)
        self.assertNotIn("loggp", advice)


class Failures(CommandTest):
    def test_a_wrong_algorithm_fails_without_a_time_and_its_command_replays(self):
        study = bcast(["binomial", "forgetful"], variants={"it's": {}, "b": {}})
        rows = self.rows(study, "--plugin", PLUGIN, status=1)
        self.assertEqual([(row["verdict"], row["time_s"] is None) for row in rows],
                         [("passed", False), ("failed", True)] * 2)
        replay = self.collsim(*shlex.split(rows[1]["reproduce"])[1:], status=1)
        self.assertIn("1 point: 1 failed", replay.stdout)
        self.assertIn(rows[1]["reason"], replay.stdout)

    def test_a_deadlock_is_reported_with_or_without_checks(self):
        for options in ([], ["--no-verify"]):
            (row,) = self.rows(bcast("stuck"), "--plugin", PLUGIN, *options, status=1)
            self.assertEqual(row["failure"], "deadlock")
            self.assertIn("rank 1", row["reason"])

    def test_a_crash_fails_one_point_and_shows_no_backtrace(self):
        done = self.run_study(bcast("crashing", ranks="2..4"), "--plugin", PLUGIN, "-j1", status=1)
        self.assertIn("3 points: 1 failed, 2 passed", done.stdout)
        self.assertIn("Segmentation fault", done.stdout)
        self.assertEqual(done.stderr, "")

    def test_a_killed_workers_point_is_run_again(self):
        self.write("kill", "")
        rows = self.rows(bcast("watched", ranks="2..4"), "--plugin", PLUGIN)
        self.assertEqual([row["verdict"] for row in rows], ["passed"] * 3)
        self.assertFalse((self.directory / "kill").exists())

    def test_a_crash_while_timing_does_not_fail_the_call_on_other_platforms(self):
        self.write("crash", "")
        study = bcast("watched", platform={**STAR, "latency": ["1us", "2us", "3us"]})
        rows = self.rows(study, "--plugin", PLUGIN, status=1)
        self.assertEqual([row["verdict"] for row in rows], ["failed", "passed", "passed"])
        self.assertIn("timing it", rows[0]["reason"])

    def test_a_call_is_checked_once_however_many_platforms_time_it(self):
        platform = {**STAR, "latency": ["1us", "2us", "3us"]}
        rows = self.rows(bcast("watched", platform=platform), "--plugin", PLUGIN)
        self.assertEqual([row["verdict"] for row in rows], ["passed"] * 3)
        self.assertEqual(len(self.read("calls").split()), 1 + 3)


class Interruptions(CommandTest):
    study = bcast("watched", ranks=[1, 2, 3, 4])
    options = ("--plugin", PLUGIN, "--no-verify", "-j1")

    def interrupt(self, how, *words):
        self.write("hold", "")
        self.write("calls", "")
        command = [PROGRAM, "run", self.write("study.json", self.study), *self.options, *words]
        with subprocess.Popen(command, cwd=self.directory, env=self.environment,
                              preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
            try:
                wait_for(lambda: "3" in self.read("calls"))
                workers = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            finally:
                process.send_signal(how)
        self.assertEqual((process.returncode, len(workers)), (-how, 1))
        wait_for(lambda: has_ended(workers[0]))
        os.remove(self.directory / "hold")
        self.write("calls", "")

    def test_a_killed_study_leaves_the_old_file_and_resumes(self):
        self.write("out.json", "old")
        self.interrupt(signal.SIGKILL, "--json", "out.json")
        self.assertEqual(self.read("out.json"), "old")
        with open(self.directory / "out.json.partial", "a") as journal:
            journal.write("\n" + self.read("out.json.partial").split("\n")[-1][:60])

        self.assertIn("2 of 4", self.run_study(self.study, *self.options, "--json", "out.json").stderr)
        self.assertEqual(self.read("calls").split(), ["3", "4"])
        self.assertEqual(json.loads(self.read("out.json"))["results"], self.rows(self.study, *self.options))
        self.assertFalse((self.directory / "out.json.partial").exists())

    def test_a_study_with_no_file_resumes_after_ctrl_c(self):
        self.interrupt(signal.SIGINT)
        self.run_study(self.study, *self.options)
        self.assertEqual(self.read("calls").split(), ["3", "4"])
        self.assertEqual(os.listdir(self.directory / "cache" / "collsim"), [])

    def test_another_command_leaves_the_journal_alone(self):
        self.interrupt(signal.SIGKILL, "--json", "out.json")
        for words in (("--only", "ranks=1", "--only", "ranks=2"), ("--model", "loggp")):
            self.run_study(self.study, *self.options, "--json", "out.json", *words)
        self.assertIn("2 of 4", self.run_study(self.study, *self.options, "--json", "out.json").stderr)
        self.assertEqual(list(self.directory.glob("*.partial")), [])

    def test_merge_reports_the_finished_points_of_a_journal(self):
        self.interrupt(signal.SIGKILL, "--json", "out.json")
        self.assertIn("2 of 4 points", self.collsim("merge", "out.json.partial", "--json", "some.json").stdout)
        merged = json.loads(self.collsim("merge", "some.json", "--json", "-").stdout)
        self.assertEqual(merged["unfinished_points"], 2)
        self.assertEqual(merged["results"], self.rows(self.study, *self.options)[:2])

    def test_a_changed_scenario_starts_afresh(self):
        self.interrupt(signal.SIGINT)
        self.run_study({**self.study, "size": 1}, *self.options)
        self.assertEqual(self.read("calls").split(), ["1", "2", "3", "4"])

    def test_a_full_disk_spoils_no_file_and_loses_no_point(self):
        def fill_at(size):
            return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        self.write("out.html", "old")
        done = self.run_study(NOISY, "--html", "out.html", status=2, preexec_fn=fill_at(100_000))
        self.assertIn("cannot write out.html", done.stderr)
        self.assertCountEqual(os.listdir(self.directory), ["study.json", "out.html", "out.html.partial"])
        self.assertEqual(self.read("out.html"), "old")
        self.assertIn("24 of 24", self.run_study(NOISY, "--html", "out.html").stderr)

        done = self.run_study(NOISY, "--csv", "out.csv", status=2, preexec_fn=fill_at(100))
        self.assertIn("24 points: 24 passed", done.stdout)
        self.assertFalse((self.directory / "out.csv").exists())


class Shards(CommandTest):
    def run_shards(self, count):
        names = [f"part{number}.json" for number in range(1, count + 1)]
        for number, name in enumerate(names, 1):
            self.run_study(NOISY, "--explain", "--shard", f"{number}/{count}", "--json", name)
        return names

    def test_any_jobs_and_any_sharding_give_the_same_bytes(self):
        whole = self.run_study(NOISY, "--explain", "-j1", "--json", "-").stdout
        self.assertEqual(self.run_study(NOISY, "--explain", "-j5", "--json", "-").stdout, whole)
        for count in (3, 25):
            names = self.run_shards(count)
            self.assertEqual(self.collsim("merge", *reversed(names), "--json", "-").stdout, whole)

    def test_merge_names_what_is_missing_doubled_or_foreign(self):
        first, _, third, _ = self.run_shards(4)
        self.assert_one_message(self.collsim("merge", first, third, status=2), "shards 2/4, 4/4")
        self.assert_one_message(self.collsim("merge", first, first, status=2), "second copy")
        self.run_study({**NOISY, "seed": 9}, "--shard", "2/4", "--json", "other.json")
        self.assert_one_message(self.collsim("merge", first, "other.json", status=2), "other.json")

    def test_auto_takes_its_part_from_mpirun_or_slurm(self):
        srun = {"SLURM_PROCID": "1", "SLURM_STEP_NUM_TASKS": "2"}
        array = {"SLURM_ARRAY_TASK_ID": "3", "SLURM_ARRAY_TASK_MIN": "1", "SLURM_ARRAY_TASK_COUNT": "5"}
        plain = self.environment
        for variables, name in [({"OMPI_COMM_WORLD_RANK": "0", "OMPI_COMM_WORLD_SIZE": "3"}, "1-of-3"),
                                ({"PMI_RANK": "3", "PMI_SIZE": "4"}, "4-of-4"), (srun, "2-of-2"),
                                (array, "3-of-5"), ({**srun, **array}, "6-of-10")]:
            self.environment = {**plain, **variables}
            self.run_study(NOISY, "--shard", "auto", "--json", "out.json")
            shard = json.loads(self.read(f"out.{name}.json"))["shard"]
            self.assertEqual(f"{shard['number']}-of-{shard['count']}", name)

    def test_auto_refuses_an_array_that_may_be_part_of_another(self):
        for ids in ((1, 3, 5, 7), (3,), (1,), (4, 5)):
            values = {"ID": ids[-1], "MIN": ids[0], "MAX": ids[-1], "COUNT": len(ids), "STEP": 1}
            self.environment.update({f"SLURM_ARRAY_TASK_{name}": str(value) for name, value in values.items()})
            self.assert_one_message(self.run_study(NOISY, "--shard", "auto", status=2), "K/N")


class Baselines(CommandTest):
    study = scenario(size=["8B", "8kB"])

    def against_baseline(self, study, *words, status=0):
        self.run_study(self.study, "--json", "old.json")
        return self.run_study(study, "--baseline", "old.json", *words, status=status).stdout

    def test_a_time_fails_only_if_it_grew_past_the_tolerance(self):
        slower = {**self.study, "platform": {**STAR, "latency": "1.03us"}}
        text = self.against_baseline(slower, "--junit", "out.xml", status=1)
        self.assertRegex(text, r"1 regression\.(.|\n)*8 B, recursive_doubling .*\+2.99% slower")
        self.assertIn('failures="1"', self.read("out.xml"))
        self.against_baseline(slower, "--tolerance", "5%")
        self.assertIn("faster", self.against_baseline({**self.study, "platform": {**STAR, "latency": "0s"}}))

    def test_a_point_that_is_no_longer_checked_fails(self):
        self.assertIn("no longer checked", self.against_baseline(self.study, "--no-verify", status=1))

    def test_a_study_that_timed_nothing_fails(self):
        study = scenario(collective="alltoall", algorithm="hypercube", ranks=[3, 4])
        self.assertIn("No point was timed", self.run_study(study, "--only", "ranks=3", status=1).stdout)
        self.run_study(study, "--shard", "1/2")

    def test_only_new_results_may_replace_the_baseline(self):
        self.against_baseline(self.study, "--csv", "old.json", status=2)
        self.assertIn('"results"', self.read("old.json"))
        self.against_baseline(self.study, "--json", "old.json")

    def test_a_missing_point_fails_and_a_wider_sweep_does_not(self):
        self.assertIn("missing", self.against_baseline(scenario(size="8B"), status=1))
        self.assertIn("new", self.against_baseline({**self.study, "ranks": [2, 4]}))

    def test_a_point_of_another_shard_is_not_missing(self):
        self.against_baseline(self.study, "--shard", "1/2")
        self.against_baseline(self.study, "--only", "size=8")

"""What collsim says of itself is true."""

import re
import shlex
import shutil
from pathlib import Path
from unittest.mock import ANY

from harness import BUILD, SOURCE, CommandTest, scenario

LATENCY = "# OSU MPI Latency Test\n# Size  Latency (us)\n8  1.5\n1024  1.7\n65536  8.0\n"
BANDWIDTH = "# OSU MPI Bandwidth Test\n# Size  Bandwidth (MB/s)\n8  40.0\n"


class Help(CommandTest):
    def test_the_version_is_the_project_s(self):
        version = re.search(r"project\(collsim VERSION (\S+)", (SOURCE / "CMakeLists.txt").read_text())[1]
        self.assertEqual(self.collsim("--version").stdout, f"collsim {version}\n")

    def make_files_for(self, example):
        """Small ones, under the names that the example uses."""
        study = scenario(size=[8, 16], algorithm=None)
        self.run_study(study, "--json", "results.json")
        for part in 1, 2:
            self.run_study(study, "--shard", f"{part}/2", "--json", f"part{part}.json")
        shutil.copy(self.directory / "results.json", self.directory / "all.json")
        # A preloaded library must define the audited MPI function.
        library = "libcollsim_pmpi.so" if "--preload" in example else "tests/libtutorial_plugin.so"
        shutil.copy(BUILD / library, self.directory / "libmine.so")
        for place, word in enumerate(example):
            if word.startswith("scenarios/"):
                self.assertTrue((SOURCE / word).exists())
                (self.directory / word).parent.mkdir(parents=True, exist_ok=True)
            if word.startswith("scenarios/") or word == "site.json":
                self.write(word, study)
            elif word.endswith("libmpich.so"):
                example[place] = next(Path("/usr/lib").glob("*/libmpich.so"))
            elif word.startswith("osu_"):
                self.write(word, BANDWIDTH if "bw" in word else LATENCY)
            elif word.endswith(".csv"):
                self.write(word, "collective,nodes,bytes,time_us\nbcast,2,8,2\nbcast,4,8,4\n")

    def test_every_command_has_examples_that_run(self):
        commands = re.findall(r"^  (\w+) ", self.collsim("--help").stdout.split("Commands:")[1].split("\n\n")[0], re.M)
        self.assertGreaterEqual(set(commands), {"run", "verify", "list", "audit", "calibrate", "tune", "merge"})
        for command in commands:
            examples = re.findall(r"^  collsim (.*)", self.collsim(command, "--help").stdout, re.M)
            self.assertTrue(examples, command)
            for example in map(shlex.split, examples):
                with self.subTest(example):
                    self.assertEqual(example[0], command)
                    self.make_files_for(example)
                    # A whole search takes long, and an audit may find a fault in the library.
                    if command in ("verify", "audit") and "--ranks" not in example:
                        example += ["--ranks", "1"]
                    if command == "audit":
                        example += ["--mode", "blocking"] + ["--collective", "scan"] * ("--collective" not in example)
                    done = self.collsim(*example, status=ANY)
                    self.assertIn(done.returncode, (0, 1) if command == "audit" else (0,), done.stderr)

"""The manual's links, paths and commands. The tutorial has a test of its own, in tests/install/."""

import functools
import re
import shlex
import shutil
import subprocess

from harness import BUILD, SOURCE, CommandTest

PAGES = [SOURCE / "README.md", SOURCE / "CONTRIBUTING.md", *sorted((SOURCE / "docs").glob("*.md"))]
DIRECTORYS = [path.name for path in SOURCE.iterdir() if (path / "CMakeLists.txt").exists()]
IN_THE_TREE = re.compile(rf"(?:{'|'.join(DIRECTORYS)}|cmake|docs|scripts)/[\w./-]*")

# Commands that take long, or change the machine. Only their files and options are checked.
NOT_RUN = re.compile(r"""^(scripts/|bench/|cmake\ |export\ ) | build/bench/ | \baudit\b | --level\ thorough
                         | examples/(roce|parallel_split)\.json
                         | collsim\ verify(\ --junit.*)?$""", re.VERBOSE)


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands_of(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    lines = "".join(blocks).replace("\\\n", "").splitlines()
    return [re.sub(r"\s+#.*", "", line) for line in lines if line.strip()]


class Manual(CommandTest):
    def test_every_link_leads_to_a_file_and_its_heading(self):
        for page in PAGES:
            for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page)):
                with self.subTest(page=page.name, link=target):
                    path, _, anchor = target.partition("#")
                    file = page.parent / path if path else page
                    self.assertTrue(file.exists())
                    if anchor:
                        self.assertIn(anchor, anchors_of(file))

    def test_the_readme_leads_to_every_page(self):
        for page in PAGES[1:]:
            self.assertIn(f"({page.relative_to(SOURCE)})", PAGES[0].read_text())

    def test_every_path_into_the_tree_exists(self):
        for page in PAGES:
            words = re.findall(r"`([^`\s]+)`", prose_of(page)) + " ".join(commands_of(page)).split()
            for path in filter(IN_THE_TREE.fullmatch, words):
                self.assertTrue((SOURCE / path).exists(), f"{page.name}: {path}")

    def test_commands_that_are_not_run_have_real_options(self):
        for command in filter(NOT_RUN.search, (each for page in PAGES for each in commands_of(page))):
            program, *words = shlex.split(command)
            if program.endswith("collsim"):
                offered = re.findall(r"--[\w-]+", self.collsim(words[0], "--help").stdout)
                for option in (word.partition("=")[0] for word in words if " " not in word):
                    self.assertTrue(not option.startswith("--") or option in offered, command)


class Commands(CommandTest):
    """Has a method test_PAGE for each page, so that CTest can run the pages in parallel."""

    def setUp(self):
        # LD_PRELOAD and smpirun split paths at spaces.
        super().setUp(prefix="collsim-manual-")

    def run_commands_as_printed(self, page):
        self.environment.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
                                OMPI_MCA_rmaps_base_oversubscribe="1",
                                OMPI_MCA_mpi_yield_when_idle="1")
        checkout = self.checkout_for(page)
        for command in commands_of(page):
            if NOT_RUN.search(command):
                continue
            with self.subTest(command=command):
                done = subprocess.run(["bash", "-c", command], cwd=checkout, env=self.environment,
                                      text=True, capture_output=True, check=False, timeout=300)
                self.assertEqual(done.returncode, 0, done.stderr + done.stdout)

    def checkout_for(self, page):
        """Looks like a built checkout, but what commands write stays in it. A listing that
        follows its file's name is saved."""
        checkout = self.directory / page.stem
        (checkout / "build").mkdir(parents=True)
        shutil.copytree(SOURCE / "docs", checkout / "docs")
        for directory in DIRECTORYS:
            (checkout / directory).symlink_to(SOURCE / directory)
        for built in BUILD.glob("*collsim*"):
            (checkout / "build" / built.name).symlink_to(built)
        for name, listing in re.findall(r"`([\w.]+)`:\n\n```json\n(.*?)```", page.read_text(), re.DOTALL):
            (checkout / name).write_text(listing)
        return checkout


for each_page in PAGES:
    setattr(Commands, f"test_{each_page.stem}", functools.partialmethod(Commands.run_commands_as_printed, each_page))

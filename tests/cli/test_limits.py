"""Each stated limit lets the largest input in, and turns the next away at once."""

import resource

from harness import STAR, CommandTest, scenario

MIB = 1 << 20
LINKS = "speed='1Gf' bw='1GBps' lat='1us'"


def capped():
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
    resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))


def nested(start, core, end, depth):
    return start * depth + core + end * depth


def cluster(hosts, more=""):
    return f"<cluster id='c' prefix='n' suffix='' radical='0-{hosts - 1}' {LINKS} {more}/>"


def zone(routing, hosts):
    members = "".join(f"<host id='h{host}' speed='1Gf'/>" for host in range(hosts))
    return f"<zone id='z' routing='{routing}'>{members}</zone>"


class Limits(CommandTest):
    def assert_past(self, words, *pieces):
        self.assert_one_message(self.collsim(*words, status=2, preexec_fn=capped), *pieces)

    def assert_read_whole(self, contents):
        """Every point is validated before the filter finds that none is left to run."""
        self.assert_past(["run", self.write("study.json", contents), "--only", "no=such"], "no point has")

    def test_a_scenario_is_read_up_to_each_limit_and_no_further(self):
        def bcast(**changes):
            return scenario(collective="bcast", algorithm=None, **changes)

        for limit, make in [
            (2**24, lambda n: scenario(ranks=n)),
            (2**24, lambda n: scenario(platform={**STAR, "hosts": n})),
            (2**24, lambda n: scenario(platform={**STAR, "hosts": 2**24}, placement={"hosts": [f"0..{n - 1}"]})),
            (200_000, lambda n: scenario(seed=f"1..{n}")),
            (10_000, lambda n: scenario(repeats=n)),
            (100_000, lambda n: scenario(calls=n)),
            (2000, lambda n: scenario(variants={str(name): {} for name in range(n)})),
            (32, lambda n: str(scenario(comment=0)).replace("'", '"').replace(" 0}", nested("[", "", "]", n - 1) + "}")),
            (64, lambda n: bcast(datatype=nested("contiguous(1,", "byte", ")", n))),
            (16, lambda n: scenario(algorithm=nested("multi_leader(across=", "ring", ")", n + 1))),
        ]:
            with self.subTest(limit=limit, past=str(make(limit + 1))[:200]):
                self.assert_read_whole(make(limit))
                self.assert_past(["run", self.write("study.json", make(limit + 1))], "study.json: ", str(limit))

    def test_a_sweep_past_the_limit_is_refused_however_large_its_points(self):
        for changes in ({"ranks": "1..1000000000"}, {"ranks": "1..1000", "seed": "1..1000"},
                        {"ranks": "1000000..1100000", "algorithm": ["ring", "linear", "rabenseifner"]}):
            self.assert_past(["run", self.write("study.json", scenario(**changes))], "200000")

    def test_every_kind_of_file_has_a_limit_on_its_size(self):
        self.write("platform.json", scenario(platform="big"))
        self.write("hosts.json", scenario(placement={"hosts": "big"}))
        for command, size, limit in [("run big", 64, "64 MiB"), ("run platform.json", 64, "64 MiB"),
                                     ("run hosts.json", 64, "64 MiB"), ("calibrate big", 64, "64 MiB"),
                                     ("merge big", 1024, "1 GiB")]:
            with self.subTest(command), open(self.directory / "big", "wb") as big:
                big.truncate(size * MIB + 1)
                self.assert_past(command.split(), "big: ", limit)
        self.assert_past(["run", "/dev/zero"], "64 MiB")

    def test_results_are_not_nested_without_end(self):
        self.assert_past(["merge", self.write("deep.json", "[" * 100_000)], "deep.json: ", "32")

    def test_simgrid_is_not_asked_to_build_what_would_take_hours(self):
        backbone = "bb_bw='1GBps' bb_lat='1us'"
        tree = "sharing_policy='SHARED' topology='FAT_TREE' topo_parameters="
        for elements, limit in [(cluster(2**24 + 1), "16777216"), (cluster(2**18 + 1, backbone), "262144"),
                                (cluster(2**16 + 1, tree + "'1;65537;1;1'"), "65536"),
                                (cluster(4, tree + "'1;4;1;1000000000'"), "1048576"),
                                (zone("Floyd", 4097), "4096"), (zone("Full", 16385), "16384"),
                                (cluster(4).replace("0-3", "2147483646-2147483647"), "2147483647"),
                                (nested("<zone id='z' routing='Full'>", "", "</zone>", 100_000), "DEPTH")]:
            with self.subTest(limit):
                self.write("site.xml", f"<platform version='4.1'>{elements}</platform>")
                self.assert_past(["run", self.write("study.json", scenario(platform="site.xml"))], "site.xml:1: ", limit)

    def test_a_point_that_outgrows_the_memory_fails_alone(self):
        study = scenario(collective="alltoall", algorithm="linear", ranks=[8192, 2], size=8)

        def limit_memory():
            resource.setrlimit(resource.RLIMIT_AS, (256 * MIB, 256 * MIB))

        large, fitting = self.rows(study, "--no-verify", "--model", "flow_exact", "-j1", status=1, preexec_fn=limit_memory)
        self.assertEqual((large["verdict"], fitting["verdict"]), ("failed", "unchecked"))
        self.assertIn("memory", large["reason"])

"""Files as people save them, and what bad input is told."""

import codecs
import json
import os
import random
import shutil
import subprocess

from harness import BUILD, PROGRAM, STAR, CommandTest, scenario

TREE = {**STAR, "topology": "fat_tree", "down": [2, 2]}


def on(platform, **changes):
    return scenario(platform={**platform, **changes})


class AsPeopleSaveThem(CommandTest):
    def test_encodings_line_ends_and_comments_change_nothing(self):
        text = json.dumps(scenario(name="µ"), indent=1, ensure_ascii=False)
        clean = self.rows(text)
        for saved in (codecs.BOM_UTF8 + text.encode(), text.replace("\n", "\r\n"),
                      ("// why\n" + text).replace("\n", "\r"), text.encode("utf-16"),
                      codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
                      "// why\n" + text.replace("{", "{ /* note */", 1) + " // end"):
            self.assertEqual(self.rows(saved), clean)

    def test_letter_case_and_spaces_change_nothing(self):
        typed = {"Platform": {"Topology": "STAR", "bandwidth": " 8 Gb/s", "latency": "1 µs"},
                 "RANKS": "4", "collective": "AllReduce ", "algorithm": "Recursive_Doubling",
                 "size": "8 kb", "comment": ["anything"]}
        self.assertEqual(self.rows(typed), self.rows(scenario()))

    def test_an_xml_platform_and_a_host_list_may_be_saved_on_windows(self):
        files = {"c.xml": '<?xml version="1.0"?>\n<platform version="4.1">\n<cluster id="c" prefix="é" suffix="" '
                          'radical="0-3" speed="1Gf" bw="1GBps" lat="1us" bb_bw="1GBps" bb_lat="0s"/>\n</platform>',
                 "hosts.txt": "# mine\né3\né0\n"}
        for encoding, line_end in ("utf-8", "\n"), ("utf-16", "\r\n"), ("utf-8-sig", "\r"):
            for name, text in files.items():
                self.write(name, text.replace("\n", line_end).encode(encoding))
            study = scenario(platform="c.xml", placement={"hosts": "hosts.txt"}, ranks=2)
            self.assert_close(self.times(study)[0], 2e-6 + 2 * 8e-6)

    def test_a_host_list_names_the_hosts_of_an_xml_platform_as_the_file_does(self):
        self.write("c.xml", '<platform version="4.1"><cluster id="c" prefix="host" suffix="" radical="1-4" '
                   'speed="1Gf" bw="1GBps" lat="1us" topology="FAT_TREE" topo_parameters="2;2,2;1,1;1,1"/></platform>')

        def placed(*hosts):
            return scenario(platform="c.xml", placement={"hosts": hosts}, ranks=2)

        one_leaf, two_leaves = self.times(placed(0, 1)), self.times(placed(1, 2))
        self.assertLess(one_leaf, two_leaves)
        self.assertEqual(self.times(placed("host1", "host2")), one_leaf)
        self.assertEqual(self.times(placed("host2", "host3")), two_leaves)
        self.assertEqual(self.times(placed("host4", "host4")), self.times(placed(3, 3)))
        for hosts, cause in ((("host1", "host0"), 'there is no host "host0"'), (("host1", 2), "all by number")):
            self.write("bad.json", placed(*hosts))
            self.assertIn(cause, self.collsim("run", "bad.json", status=2).stderr)

    def test_every_path_may_have_spaces_on_every_backend(self):
        self.write("my files/the site.xml", '<platform version="4.1"><cluster id="c" prefix="n" suffix="" '
                   'radical="0-3" speed="1Gf" bw="1GBps" lat="1us"/></platform>')
        self.write("my files/the hosts.txt", "2\n0\n")
        self.write("my files/the study.json", scenario(
            platform="the site.xml", placement={"hosts": "the hosts.txt"}, ranks=2))
        shutil.copy(BUILD / "tests" / "libtutorial_plugin.so", self.directory / "my files/my plugin.so")
        self.environment["TMPDIR"] = str(self.directory / "my files")
        for backend in "sim", "smpi", "mpi":
            with self.subTest(backend):
                self.collsim("run", "my files/the study.json", "--backend", backend,
                             "--plugin", "my files/my plugin.so", "--json", "my files/the results.json")
                rows = json.loads(self.read("my files/the results.json"))["results"]
                self.assertEqual([row["verdict"] for row in rows], ["passed"])

    def test_letter_case_changes_nothing_in_a_chain(self):
        def chained(chain, faults):
            return self.rows(scenario(platform="hdr", algorithm=None, chain=chain, faults=faults))

        self.assertEqual(chained([{"Name": "SHARP", "Max_Size": "1MiB", "Comment": ""}, "Ring"], "Sharp:Init"),
                         chained([{"name": "sharp", "max_size": "1MiB"}, "ring"], "sharp:init"))

    def test_a_setting_of_a_chain_may_be_swept_with_its_absence(self):
        rows = self.rows(scenario(algorithm=None, chain=[{"name": "ring", "max_size": [None, 8]}, "linear"]))
        self.assertEqual([row["served_by"] for row in rows], ["ring", "linear"])

    def test_a_size_in_an_algorithm_s_name_may_have_a_unit(self):
        rows = self.rows(scenario(algorithm="double_binary_tree(segment=2 KiB)"))
        self.assertEqual(rows[0]["parameters"], {"segment": 2048})


class BadInput(CommandTest):
    def test_each_mistake_gets_its_place_and_a_fix(self):
        for contents, place, advice in [
            (on(STAR, bandwith="1Gbps"), "/platform/bandwith", 'did you mean "bandwidth"'),
            (on(STAR, bandwidth=["1Gbps", "100"]), "/platform/bandwidth/1", "100Gbps"),
            (on(STAR, bandwidth="10gb/s"), "/platform/bandwidth", "bits or bytes"),
            (on(STAR, latency=500), "/platform/latency", '"500ns"'),
            (on(STAR, latency=None), "/platform", '"latency" is missing'),
            (on(STAR, down=[2]), "/platform/down", "for a fat_tree"),
            (on(STAR, hosts=3), "/ranks", "more ranks than slots"),
            (on(TREE, up=[[1, 2], [1, 0]]), "/platform/up/1/1", "at least 1"),
            (on(STAR, slow_links=[{"name": "x", "speed": 0}]), "/platform/slow_links/0/name", "host0"),
            (scenario(platform="hrd"), "/platform", "hdr"),
            (scenario(platform="absent.json"), "/platform", "No such file"),
            (scenario(variants={"a": {}, "b": {"platform": {"rails": 0}}}),
             "/variants/b/platform/rails", "at least 1"),
            (scenario(variants={"a": {}, "b": {"platform": {"hosts": 2}}}), "/ranks", 'variant "b"'),
            (scenario(algorithm=["ring", "rabenseifer"]), "/algorithm/1", '"rabenseifner"'),
            (scenario(collective="bcast", algorithm={"name": "knomial", "radix": [2, 1]}),
             "/algorithm/radix/1", "at least 2"),
            (scenario(algorithm="radix_rabenseifner(radix=2,Radix=3)"), "/algorithm", "twice"),
            (scenario(size=["8B", "12B"]), "/size/1", "whole number of float64"),
            (scenario(size="1M"), "/size", "MiB or MB"),
            (scenario(size="1MiB..8B"), "/size", "smaller end first"),
            (scenario(size=[]), "/size", "empty"),
            (scenario(ranks=2.5), "/ranks", "whole number"),
            (scenario(groups=[2, 2]), "/groups", "not both"),
            (scenario(op="band"), "/op", "float64"),
            (scenario(collective="bcast", algorithm=None, root=4), "/root", "from 0 to 3"),
            (scenario(collective="bcast", algorithm=None, in_place=True), "/in_place", "no in-place"),
            (scenario(collective="gatherv", algorithm=None, counts=[1]), "/counts", "one per rank"),
            (scenario(counts=[1, 1, 1, 1]), "/counts", "v-form"),
            (scenario(arrivals=[0, 0]), "/arrivals", "one per rank"),
            (scenario(arrivals=[0, 0, -1, 0]), "/arrivals/2", "negative"),
            (scenario(noise={"pause": "1us"}), "/noise/pause", "period"),
            ('{"ranks": 1, "platform": {"up": 1, "up": 2}}', "/platform/up", "twice"),
            ('{"ranks": 1, "Ranks": 2}', "/Ranks", "twice"),
            ('{\n"size": [1, 2,]}', "line 2, column 15", "remove the comma"),
            ('{"size": 8B}', "line 1, column 11", "double quotes"),
            ('{"name": "caf\xe9"}'.encode("latin-1"), "line 1, column 15", "save the file as UTF-8"),
        ]:
            with self.subTest(place=place, advice=advice):
                self.assert_refused(contents, f"study.json: {place}: ", advice)

    def test_an_error_in_a_platform_file_names_that_file(self):
        self.write("site.json", {**STAR, "latency": "1 parsec"})
        self.assert_refused(scenario(platform="site.json"), "site.json: /latency: ")
        self.write("site.json", {"file": "site.json"})
        self.assert_refused(scenario(platform="site.json"), "cycle")
        self.write("site.xml", '<platform version="4.1"><zone id="z" routing="Nope"/></platform>')
        self.assert_refused(scenario(platform="site.xml"), "site.xml")

    def test_a_late_point_that_an_xml_file_cannot_hold_stops_the_study_before_it_starts(self):
        self.write("c.xml", '<platform version="4.1"><cluster id="c" prefix="n" suffix="" '
                   'radical="0-3" speed="1Gf" bw="1GBps" lat="1us"/></platform>')
        self.assert_refused(scenario(platform="c.xml", ranks=[2, 3, 5]), "/ranks/2: more ranks")
        self.assertCountEqual(os.listdir(self.directory), ["c.xml", "study.json"])

    def test_results_that_were_edited_badly_are_refused_at_the_field(self):
        good = self.run_study(scenario(size=[8, 16]), "--json", "-").stdout
        for old, new, *pieces in [('"ranks":4', '"ranks":4.5', "/results/0/ranks: ", "4.5"),
                                  ('"ranks":4', '"ranks":4294967300', "/results/0/ranks: "),
                                  ('"ranks":4', '"ranks":4,"ranks":8', "/results/0/ranks: ", "twice"),
                                  ('"time_s":', '"time_s":-', "/results/0: ", "negative"),
                                  ('"declined":[]', '"declined":{}', "/results/0/declined: ", "list"),
                                  ('"verdict"', '"outcome"', '/results/0: "verdict" is missing'),
                                  ('"count":1', '"count":0', "/shard: "),
                                  ('"index":1', '"index":0', '"index" 0')]:
            with self.subTest(new):
                edited = self.write("edited.json", good.replace(old, new))
                self.assert_one_message(self.collsim("merge", edited, status=2), "edited.json: ", *pieces)

    def test_usage_errors_are_one_message_too(self):
        self.write("study.json", scenario())
        for words, advice in [("run", "required"), ("runn", '"run"'), ("run absent.json", "absent.json"),
                              ("run study.json --jsn x", '"--json"'), ("run study.json -j0", "from 1"),
                              ("run study.json --model flwo", '"flow"'),
                              ("run study.json --shard 0/2", "from 1 to N"),
                              ("run study.json --shard auto", "mpirun"),
                              ("run study.json --only size=8", "nothing is swept"),
                              ("run study.json --json no/directory.json", "create its directory"),
                              ("run study.json --json study.json", "is an input"),
                              ("run study.json --json - --csv -", "named twice"),
                              ("run study.json --baseline study.json", "run --json")]:
            with self.subTest(words):
                self.assert_one_message(self.collsim(*words.split(), status=2), advice)

    def test_any_value_in_any_place_gives_results_or_one_message(self):
        full = scenario(
            platform={**TREE, "up": [1, 2], "inner": {"bandwidth": "1GB/s", "latency": "1ns"},
                      "size_factors": [{"from": 8, "latency": 2}], "background": {"load": 0.1},
                      "slow_hosts": [{"host": 1, "speed": 0.5}], "eager_limit": 64},
            collective="alltoallv", algorithm={"name": "linear"}, counts=[1, 2, 3, 4], repeats=2,
            placement={"policy": "random"}, arrivals={"distribution": "uniform", "max": "1us"},
            noise={"jitter": "1ns"}, ranks_per_node=2, datatype="int32", variants={"v": {"seed": 1}})
        strange = [None, [], {}, [[]], [None], [{}], [[[1]]], -1, 0, 1e300, 2**63, 0.5, "", "..",
                   "1..", "x", True, {"name": None}, [1, [1]], "all"]

        def places(value):
            keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []
            return [place for key in keys for place in [(value, key), *places(value[key])]]

        draw = random.Random(1)
        for _ in range(250):
            damaged = json.loads(json.dumps(full))
            parent, key = draw.choice(places(damaged))
            parent[key] = draw.choice(strange)
            done = subprocess.run([PROGRAM, "run", self.write("study.json", damaged)], cwd=self.directory,
                                  env=self.environment, text=True, capture_output=True, check=False)
            with self.subTest(key=key, value=parent[key]):
                if done.returncode == 2:
                    self.assert_one_message(done, "study.json: ")
                elif "network_failure" not in done.stdout:
                    self.assertEqual(done.returncode, 0, done.stdout)

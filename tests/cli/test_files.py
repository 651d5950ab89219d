"""Host files, scenarios on standard input, and MPI's spelling of names."""

import json

from harness import STAR, CommandTest, scenario

CLUSTER = ('<platform version="4.1"><cluster id="c" prefix="cn" suffix="" radical="8-12" core="4" speed="1Gf" '
           'bw="1GBps" lat="1us" loopback_bw="50GBps" loopback_lat="50ns"/></platform>')
NODES = {**STAR, "hosts": 8, "inner": {"bandwidth": "50GB/s", "latency": "50ns"}}


class HostFiles(CommandTest):
    def time_allreduce(self, hosts, **changes):
        if isinstance(hosts, str):
            hosts = self.write("hosts", hosts)
        return self.times(scenario(**{"platform": NODES, "placement": {"hosts": hosts}, **changes}))

    def test_each_launcher_s_format_gives_the_same_placement(self):
        expected = self.time_allreduce([0, 0, 1, 1])
        self.assertNotEqual(expected, self.time_allreduce([0, 1, 2, 3]))
        for text in ("cn9 slots=2 max_slots=8\nme@cn10\tslots = 2 # spare\n", "cn9:2 ifhn=ib9\ncn10:2\n",
                     "cn9\ncn9\ncn10\ncn10\n", "cn9*2,cn10*2", "cn[9-10]:2\n", "cn9 2\ncn10 2\n",
                     "cn9 2 all.q@cn9 UNDEFINED\ncn10 2 all.q@cn10 UNDEFINED\n", "10.0.0.9:2\n10.0.0.10:2\n",
                     "login slots=0\ncn9 slots=2\ncn10 slots=2\n"):
            with self.subTest(text):
                self.assertEqual(self.time_allreduce(text), expected)
                self.assertEqual(self.time_allreduce(text, ranks_per_node=2), expected)

    def test_names_are_those_of_an_xml_platform(self):
        self.write("c.xml", CLUSTER)
        expected = self.time_allreduce([1, 1, 2, 2], platform="c.xml")
        self.assertEqual(self.time_allreduce("cn9\ncn9\ncn10\ncn10\n", platform="c.xml", ranks_per_node=2), expected)
        self.assertEqual(self.time_allreduce("cn[9-10].site.example slots=2\n", platform="c.xml"), expected)

    def test_slots_may_be_unequal_or_overridden(self):
        self.assertEqual(self.time_allreduce("a:3\nb\n"), self.time_allreduce([0, 0, 0, 1]))
        self.assertEqual(self.time_allreduce("a\nb\na\nb\n"), self.time_allreduce([0, 1, 0, 1]))
        self.assertEqual(self.time_allreduce("r[1-2]n[01,07] slots=4\n", ranks_per_node=1), self.time_allreduce([0, 1, 2, 3]))

    def test_a_malformed_line_is_refused_with_its_cause(self):
        for line, cause in (("b slot=2", '"slots"'), ("b:0", "at least 1"), ("b:two", "two"), ("b[3-1]", "3-1"),
                            ("7", "all by number"), ("b:2000000000", "limit"), ("rank 1=b slot=0", "rankfile"),
                            ("^a", "excludes a host"), ("+n1 slots=2", "relative to an allocation")):
            with self.subTest(line):
                self.write("hosts", f"a\n{line}\n")
                self.assert_refused(scenario(placement={"hosts": "hosts"}), "hosts: line 2", cause)


class Names(CommandTest):
    def test_a_scenario_may_come_from_standard_input(self):
        self.write("site.json", STAR)
        done = self.collsim("run", "-", "--json", "-", input=json.dumps(scenario(platform="site.json", ranks=[2, 4])))
        self.assertEqual(json.loads(done.stdout)["results"], self.rows(scenario(ranks=[2, 4])))

    def test_a_collective_may_be_spelt_as_in_mpi(self):
        self.assertEqual(self.rows(scenario(collective="MPI_Allreduce")), self.rows(scenario()))
        self.assertEqual([row["collective"] for row in self.rows(scenario(collective=["bcast", "reduce"], algorithm=None),
                                                                 "--only", "collective=MPI_Bcast")], ["bcast"])
        self.assert_refused(scenario(collective="MPI_Iallreduce"), '"allreduce"', "nonblocking")
        self.assert_refused(scenario(collective="MPI_Allreduce_init"), '"allreduce"', "persistent")

import json

from harness import BUILD, LATENCY, RATE, STAR, CommandTest, scenario

NEIGHBORHOOD_PLUGIN = BUILD / "tests" / "libneighborhood_plugin.so"
FORMS = [f"neighbor_{name}" for name in ("allgather", "allgatherv", "alltoall", "alltoallv", "alltoallw")]
RING = {"dimensions": 1}


def make_exchange(**changes):
    return scenario(**{"collective": "neighbor_alltoall", "algorithm": "direct", "neighbors": RING, **changes})


class Scenarios(CommandTest):
    def count_messages(self, **changes):
        return [row["messages"] for row in self.rows(make_exchange(**changes))]

    def test_a_ring_exchange_takes_two_blocks_on_each_link(self):
        for row in self.rows(make_exchange(collective=FORMS)):
            self.assertEqual(row["verdict"], "passed")
            self.assert_close(row["time_s"], LATENCY + 2 * 8000 / RATE)

    def test_each_edge_to_another_rank_is_one_message(self):
        topologies = [{"grid": [4, 3]}, {"grid": [4, 3], "periodic": False}, {"grid": [4, 3], "periodic": [True, False]},
                      {"grid": [4, 3], "stencil": "box"}, {"grid": [12, 1]}, {"grid": [6, 2]}, "cart(4p,3)"]
        self.assertEqual(self.count_messages(ranks=12, neighbors=topologies), [48, 34, 40, 96, 24, 48, 40])

    def test_the_default_topology_is_a_periodic_cube(self):
        self.assertEqual(self.count_messages(ranks=27, neighbors=None), [27 * 6])

    def test_two_level_sends_one_message_between_two_nodes(self):
        # Each node has 4 x 2 edges within it, and each of its 3 other ranks one message to and from the leader.
        self.assertEqual(self.count_messages(ranks=8, ranks_per_node=4, neighbors={"grid": [2, 4]},
                                             algorithm=["direct", "two_level"]), [32, 2 * (8 + 6 + 1)])

    def test_two_level_wins_only_for_small_blocks_on_many_edges(self):
        study = make_exchange(platform="edr", ranks=81, ranks_per_node=9, neighbors={"dimensions": 4, "stencil": "box"},
                              algorithm=["direct", "two_level"], size=[8, 4096])
        times = {(row["algorithm"], row["size"]): row["time_s"] for row in self.rows(study, "--no-verify")}
        self.assertLess(times["two_level", 8], 0.6 * times["direct", 8])
        self.assertGreater(times["two_level", 4096], times["direct", 4096])

    def test_counts_follow_the_destinations(self):
        graph = {"graph": [[], [0, 0], [1]]}
        (row,) = self.rows(make_exchange(collective="neighbor_alltoallv", ranks=3, neighbors=graph, size=None,
                                         counts=[[], [3000, 1000], [0]]))
        self.assertEqual(row["messages"], 2)
        self.assert_close(row["time_s"], LATENCY + 4000 / RATE)
        (time,) = self.times(make_exchange(collective="neighbor_alltoallv", size=None, counts=[5000, 0]))
        self.assert_close(time, LATENCY + 5000 / RATE)

    def test_all_includes_them_only_with_a_topology(self):
        def list_collectives(neighbors):
            study = make_exchange(collective="all", algorithm=None, size=8, neighbors=neighbors)
            return {row["collective"] for row in self.rows(study, "--no-verify")}

        self.assertEqual(list_collectives(RING) - list_collectives(None), set(FORMS))

    def test_libraries_and_chains_serve_them(self):
        (expected,) = self.times(make_exchange())
        self.assertEqual(self.times(make_exchange(algorithm=["auto", "openmpi", "mpich"])), [expected] * 3)
        (row,) = self.rows(make_exchange(algorithm=None, chain=["ucc", "sharp", "fca", "direct"]))
        self.assertEqual((row["verdict"], row["served_by"]), ("passed", "direct"))

    def test_a_workload_step_takes_the_time_of_the_call(self):
        step = {"collective": "neighbor_alltoall", "size": "8kB", "neighbors": RING, "group": {"size": 4}}
        (time,) = self.times({"platform": STAR, "ranks": 8, "workload": {"repeat": 3, "steps": [step]}})
        self.assert_close(time, 3 * (LATENCY + 2 * 8000 / RATE))

    def test_bad_topologies_are_refused_with_the_cause(self):
        for changes, message in [
                ({"neighbors": {"grid": [3, 2]}}, "the grid 3x2 does not have 4 ranks"),
                ({"neighbors": {"grid": [2, 2], "periodic": [True] * 3}}, "3 flags for 2 dimensions"),
                ({"neighbors": {"graph": [[1], [0]]}}, "the topology has 2 ranks"),
                ({"neighbors": {"graph": [[4], [], [], []]}}, "the neighbour 4 of rank 0"),
                ({"neighbors": {"graph": [[1], [], [], []], "sources": [[], [], [], []]}}, "edges from 0 to 1"),
                ({"neighbors": {"graph": [[]] * 4, "grid": [4]}}, "mutually exclusive"),
                ({"neighbors": {"dimensions": 20, "stencil": "box"}}, "above the limit"),
                ({"neighbors": "graph([1],[],[],[])"}, "must be symmetric"),
                ({"collective": "alltoall", "algorithm": None}, "alltoall does not use it"),
                ({"collective": "neighbor_alltoallv", "counts": [1, 2, 3]}, "rank 0 has 2 destinations"),
                ({"in_place": True}, "no in-place form")]:
            with self.subTest(message):
                self.assert_refused(make_exchange(**changes), message)


class Plugins(CommandTest):
    def list_findings(self, algorithm, status):
        done = self.collsim("verify", "--plugin", NEIGHBORHOOD_PLUGIN, f"neighbor_alltoall/{algorithm}",
                            "--ranks", "1..6", "--json", "-", status=status)
        return json.loads(done.stdout)["findings"]

    def test_a_correct_algorithm_passes(self):
        self.assertEqual(self.list_findings("correct", 0), [])

    def test_receives_in_list_order_fail_on_a_short_periodic_dimension(self):
        self.assertIn("ranks=1 topology=cart(1p) count=1", self.list_findings("list_order", 1)[0]["case"])

    def test_an_index_past_the_degree_is_reported(self):
        finding = self.list_findings("equal_degrees", 1)[0]
        self.assertEqual(finding["kind"], "out_of_bounds")
        self.assertIn("ranks=2 topology=dist_graph(", finding["case"])

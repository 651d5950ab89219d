"""Collectives in C on MPI calls, built with collsim-cc."""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import BUILD, SOURCE, STAR, CommandTest, scenario

SOURCES = [SOURCE / "tests" / "importers" / name for name in ("reductions.c", "movements.c", "hierarchies.c")]
NEIGHBORHOODS = SOURCE / "tests" / "importers" / "neighborhoods.c"
INCLUDE_OPTION = f"-I{SOURCE / 'tests' / 'importers'}"

# The function, the text to replace, its replacement, the expected kind, and text on the expected
# line if that is not the edited one.
FAULTS = [
    ("allreduce_doubling", "if (peer > rank)", "if (0)", "reordered_contribution", "MPI_Reduce_local"),
    ("allreduce_doubling", "bit < size;", "2 * bit < size;", "missing_contribution", "copy_elements(input"),
    ("allreduce_doubling", "MPI_Reduce_local(incoming, partial, count, type, op);",
     "for (int i = 0; i < 2; ++i) MPI_Reduce_local(incoming, partial, count, type, op);", "doubled_contribution"),
    ("allreduce_doubling", "MPI_Reduce_local(incoming,", "MPI_Reduce_local(partial,", "overlapping_operands"),
    ("allreduce_doubling", "count, type, op)", "count, type, MPI_SUM)", "misuse"),
    ("allreduce_doubling", "rank ^ bit;", "rank + bit;", "bad_peer", "MPI_Sendrecv"),
    ("allreduce_doubling", "  free(block);\n", "", "leaked_allocation", "allocate_elements"),
    ("allreduce_ring", "  copy_elements(", "  free(block); copy_elements(", "out_of_bounds", "MPI_Sendrecv"),
    ("allreduce_doubling", "free(block);", "free(block); free(block);", "misuse"),
    ("allreduce_doubling", "  void *block;", "  if (count == 0)\n    return MPI_ERR_COUNT;\n  void *block;",
     "error_return", "return MPI_ERR_COUNT"),
    ("allreduce_ring", "count / size + 1", "count / size", "out_of_bounds", "MPI_Sendrecv"),
    ("allreduce_ring", "MPI_Sendrecv(source, sent_count, type, next, 0, is",
     "MPI_Send(source, sent_count, type, next, 0, comm); MPI_Recv(is", "deadlock"),
    ("allreduce_halving", "if (input != MPI_IN_PLACE) memcpy", "memcpy", "out_of_bounds"),
    ("allreduce_halving", "given[32]", "given[1]", "out_of_bounds", "given[level] ="),
    ("allreduce_halving", "  free(incoming);", "  if (count > 0) incoming[count * extent] = 0;\n  free(incoming);",
     "out_of_bounds", "incoming[count"),
    ("allreduce_two_level", "  MPI_Comm_free(&node);\n", "", "leaked_allocation", "MPI_Comm_split_type"),
    ("allreduce_float_loop", "i < count; ++i) sums[i] +=", "i <= count; ++i) sums[i] +=", "out_of_bounds"),
    ("allreduce_float_loop", "sums[i] += incoming[i]", "sums[i] += incoming[0]", "misplaced_contribution"),
    ("allreduce_float_loop", "sums[i] += incoming[i]", "sums[i] -= incoming[i]", "misuse"),
    ("reduce_binomial", "if (position == 0) partial = output;", "partial = output;", "out_of_bounds",
     "copy_elements(input"),
    ("reduce_binomial", "if (position == 0) partial = output;", "partial = position == 0 ? output : (char *)input;",
     "input_modified", "MPI_Reduce_local"),
    ("reduce_binomial", "size, 7, comm);", "size, 8, comm);", "deadlock", "MPI_Recv"),
    ("reduce_linear", "MPI_Recv(target, count, type, peer,", "MPI_Recv(target, count, type, MPI_ANY_SOURCE,",
     "reordered_contribution", "MPI_Reduce_local"),
    ("scan_doubling", "if (from != MPI_PROC_NULL) ", "", "uninitialised_data"),
    ("barrier_dissemination", "distance < size;", "2 * distance <= size;", "early_exit", "MPI_Sendrecv"),
    ("bcast_binomial", "MPI_Recv(buffer, count,", "MPI_Recv(buffer, count / 2,", "size_mismatch"),
    ("bcast_kary", "  MPI_Waitall(request_count, requests, MPI_STATUSES_IGNORE);\n", "", "leftover_request",
     "MPI_Isend"),
    ("bcast_kary", "malloc(tree_radix * sizeof", "malloc(sizeof", "out_of_bounds", "MPI_Isend"),
    ("bcast_kary", "MPI_Waitall(request_count,", "MPI_Waitall(-request_count,", "out_of_bounds"),
    ("allgather_ring", "MPI_Isend(sent,", "MPI_Isend(received,", "touched_in_flight"),
    ("allgather_ring", "    MPI_Waitall", "    copy_elements(sent, output, count, type);\n    MPI_Waitall",
     "touched_in_flight", "copy_elements"),
    ("allgather_ring", "count * get_extent(type);", "count * sizeof(int);", "out_of_bounds", "copy_typed"),
    ("allgather_bruck", "memmove(blocks + rank", "memcpy(blocks + rank", "overlapping_operands"),
    ("allgather_bruck", "malloc(rank * block_size)", "malloc(block_size)", "out_of_bounds", "memcpy(tail"),
    ("allgather_indexed", "    MPI_Type_commit(&stripes);\n", "", "misuse", "MPI_Sendrecv"),
    ("allgather_indexed", "    MPI_Type_free(&stripes);\n", "", "leaked_allocation", "MPI_Type_indexed"),
    ("allgather_tagged", "rank ^ bit, received, comm", "rank ^ bit, MPI_ANY_TAG, comm", "misplaced_contribution"),
    ("alltoall_bruck", "assert(input_count == count", "assert(size != 3 && input_count == count", "crash"),
    ("allgather_persistent", "    MPI_Waitall", "    MPI_Start(requests);\n    MPI_Waitall", "misuse"),
    ("allreduce_grid", "MPI_Cart_sub(grid,", "MPI_Cart_sub(comm,", "misuse"),
]


def compile_plugin(output, *arguments, cwd=None):
    return subprocess.run([BUILD / "collsim-cc", "-o", output, INCLUDE_OPTION, *arguments], cwd=cwd,
                          text=True, capture_output=True, check=False)


def generate_faulty_source():
    """Returns the source, and for each algorithm's name its expected kind and line."""
    library = "".join(path.read_text() for path in SOURCES)
    text = ('#include <assert.h>\n#include <collsim/register.h>\n#include "support.h"\nint tree_radix = 4;\n'
            + re.search(r"#define PLAIN_BLOCKS.*\n", library)[0])
    expected = {}
    for index, (function, old, new, kind, *marker) in enumerate(FAULTS):
        body = re.search(rf"^int {function}\(.*?^}}\n", library, re.MULTILINE | re.DOTALL)[0]
        position = body.index(old)
        body = body.replace(old, new, 1)
        position = body.index(marker[0]) if marker else position
        name = f"{function}_{index}"
        expected[name] = (kind, (text + body[:position]).count("\n") + 1)
        registration = re.search(rf'COLLSIM_REGISTER\(\w+, "\w+", {function},.*\n', library)[0]
        text += body.replace(function, name) + re.sub(r'"\w+", \w+', f'"{name}", {name}', registration)
    return text, expected


class Neighborhoods(CommandTest):
    def verify(self, source_text, *arguments, status=0):
        source, plugin = self.directory / "edges.c", self.directory / "libedges.so"
        source.write_text(source_text)
        done = compile_plugin(plugin, "-Wall", "-Werror", source)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(self.collsim("verify", "--plugin", plugin, "--json", "-", *arguments, status=status).stdout)

    def test_all_five_pass_in_simulation_and_on_real_buffers(self):
        for backend in "sim", "mpi":
            report = self.verify(NEIGHBORHOODS.read_text(), "--ranks", "2", "--backend", backend)
            self.assertEqual([algorithm["cases"] > 0 for algorithm in report["algorithms"]], [True] * 5)

    def test_a_wrong_block_order_and_a_write_to_a_null_neighbors_block_are_found(self):
        for old, new, kind in [("i ^ is_cartesian", "i + 0 * is_cartesian", "misplaced_contribution"),
                               ("    MPI_Irecv(", "    if (sources.ranks[index] == MPI_PROC_NULL && count > 0) *block = 0;\n"
                                "    MPI_Irecv(", "out_of_bounds")]:
            report = self.verify(NEIGHBORHOODS.read_text().replace(old, new), "neighbor_alltoall/edges", "--ranks", "2",
                                 status=1)
            self.assertIn(kind, [finding["kind"] for finding in report["findings"]])


class CorrectAlgorithms(CommandTest):
    @classmethod
    def setUpClass(cls):
        directory = tempfile.mkdtemp()
        cls.addClassCleanup(shutil.rmtree, directory)
        cls.plugin = Path(directory) / "libcollectives.so"
        done = compile_plugin(cls.plugin, "-Wall", "-Werror", *SOURCES)
        assert done.returncode == 0, done.stderr

    def test_all_pass_and_each_has_cases(self):
        report = json.loads(self.collsim("verify", "--plugin", self.plugin, "--ranks", "1,4,5", "--json", "-").stdout)
        self.assertEqual(len(report["algorithms"]), sum(path.read_text().count("COLLSIM_REGISTER(") for path in SOURCES))
        self.assertTrue(all(algorithm["cases"] > 0 for algorithm in report["algorithms"]))

    def test_they_pass_under_smpirun_and_mpirun(self):
        names = ["allreduce/c_two_level", "reduce/c_any_source", "exscan/c_chain", "bcast/c_scatter_ring",
                 "gather/c_wait_any", "allgather/c_tagged", "allgather/c_indexed", "barrier/c_token",
                 "barrier/c_cached", "allgather/c_persistent"]
        for backend, ranks in (("smpi", "4"), ("mpi", "2")):
            with self.subTest(backend):
                self.collsim("verify", "--plugin", self.plugin, "--backend", backend, "--ranks", ranks, *names)

    def test_a_twin_takes_the_time_of_the_catalogues_algorithm(self):
        twins = [("allgather", "c_ring", "ring", "hdr"), ("bcast", "c_binomial", "binomial", "hdr"),
                 ("barrier", "c_dissemination", "dissemination", "hdr"), ("allgatherv", "c_ring", "ring", "hdr"),
                 # These two copy their input first, which is free only on this platform.
                 ("allreduce", "c_ring", "ring", STAR), ("allreduce", "c_doubling", "recursive_doubling", STAR)]
        for collective, c_name, name, platform in twins:
            with self.subTest(collective=collective, algorithm=name):
                study = scenario(platform=platform, ranks=8, collective=collective, algorithm=[c_name, name],
                                 size=None if collective == "barrier" else "64KiB")
                self.assert_close(*self.times(study, "--plugin", self.plugin))

    def test_counts_in_messages_reach_ranks_that_share_a_stack(self):
        study = scenario(ranks=12, ranks_per_node=4, algorithm=["c_two_level", "c_nested", "c_grid"])
        self.assertEqual([row["verdict"] for row in self.rows(study, "--plugin", self.plugin)], ["passed"] * 3)

    def test_tune_chooses_a_c_algorithm_that_is_fastest(self):
        # On a star with no overheads, no barrier is faster than one exchange among all ranks.
        source = self.write("flat.c", """#include <mpi.h>
int MPI_Barrier(MPI_Comm comm) {
  MPI_Request requests[2 * 16];
  int size;
  MPI_Comm_size(comm, &size);
  for (int peer = 0; peer < size; ++peer) {
    MPI_Irecv(0, 0, MPI_BYTE, peer, 0, comm, &requests[2 * peer]);
    MPI_Isend(0, 0, MPI_BYTE, peer, 0, comm, &requests[2 * peer + 1]);
  }
  return MPI_Waitall(2 * size, requests, MPI_STATUSES_IGNORE);
}
""")
        compile_plugin("libc_flat.so", source, cwd=self.directory)
        study = scenario(ranks=16, collective="barrier", algorithm=None, size=None)
        done = self.collsim("tune", self.write("study.json", study), "--plugin", "libc_flat.so",
                            "--format", "collsim", "--output", "rules.json")
        self.assertIn("c_flat", self.read("rules.json"), done.stdout)

    def test_a_parameter_is_swept(self):
        study = scenario(collective="bcast", ranks=9, algorithm={"name": "c_kary", "radix": [2, 8]}, size=8)
        deep, flat = self.times(study, "--plugin", self.plugin)
        self.assertGreater(deep, 2 * flat)

    def test_a_broken_precondition_makes_a_point_not_applicable(self):
        rows = self.rows(scenario(ranks=[3, 4], algorithm="c_doubling"), "--plugin", self.plugin)
        self.assertEqual([row["verdict"] for row in rows], ["not_applicable", "passed"])

    def test_buffers_larger_than_memory_are_timed(self):
        study = scenario(ranks=256, algorithm="c_doubling", size="1GiB")
        self.assertGreater(self.times(study, "--plugin", self.plugin, "--no-verify")[0], 8)


class FaultyAlgorithms(CommandTest):
    def test_each_fault_is_found_with_its_kind_and_line(self):
        text, expected = generate_faulty_source()
        done = compile_plugin("libfaults.so", self.write("faults.c", text), cwd=self.directory)
        self.assertEqual(done.returncode, 0, done.stderr)
        report = json.loads(self.collsim("verify", "--plugin", "libfaults.so", "--ranks", "3,4", "--json", "-",
                                         status=1).stdout)
        for name, kind_and_line in expected.items():
            with self.subTest(name):
                findings = [finding for finding in report["findings"] if finding["algorithm"] == name]
                found = {(finding["kind"], int(line)) for finding in findings
                         for line in re.findall(r"faults\.c:(\d+)", finding.get("source", ""))}
                self.assertIn(kind_and_line, found, findings)


class Building(CommandTest):
    BCAST = """#include <mpi.h>
#include <vector>
int MPI_Bcast(void* buffer, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  int rank, size;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  if (rank != root) return MPI_Recv(buffer, count, type, root, 0, comm, MPI_STATUS_IGNORE);
  std::vector<MPI_Request> requests;
  for (int peer = 0; peer < size; ++peer) {
    if (peer != root) MPI_Isend(buffer, count, type, peer, 0, comm, &requests.emplace_back());
  }
  return MPI_Waitall(requests.size(), requests.data(), MPI_STATUSES_IGNORE);
}
"""

    def test_an_mpi_function_in_cxx_is_registered_under_the_plugins_name(self):
        self.assertEqual(compile_plugin("flat.o", "-O2", "-c", self.write("flat.cpp", self.BCAST), cwd=self.directory).stderr, "")
        self.assertEqual(compile_plugin("libMy-Flat.so", "flat.o", cwd=self.directory).stderr, "")
        self.collsim("verify", "--plugin", "libMy-Flat.so", "bcast/my_flat", "--ranks", "5")

    def test_a_cxx_function_may_take_typed_pointers_and_return_void(self):
        source = self.write("typed.cpp", """#include <collsim/register.h>
void scatter_blocks(char* in, int in_count, MPI_Datatype in_type, char* out, int count, MPI_Datatype type,
                    int root, MPI_Comm comm) {
#pragma omp parallel
  MPI_Scatter(in, in_count, in_type, out, count, type, root, comm);
}
int refuse_barrier(MPI_Comm) {
  return MPI_ERR_OTHER;
}
COLLSIM_REGISTER(scatter, "typed", scatter_blocks, 0)
COLLSIM_REGISTER(barrier, "refusing", refuse_barrier, 0)
""")
        self.assertEqual(compile_plugin("libtyped.so", "-std=c++11", "-fopenmp", "-Wall", source, cwd=self.directory).stderr, "")
        report = json.loads(self.collsim("verify", "--plugin", "libtyped.so", "--ranks", "3", "--json", "-", status=1).stdout)
        self.assertEqual([(finding["algorithm"], finding["kind"], finding["source"]) for finding in report["findings"]],
                         [("refusing", "error_return", "typed.cpp:8")])

    def test_a_syntax_error_or_an_unsupported_call_gives_status_2_and_the_line(self):
        for statement, name in (("return 1 +;", "expected"), ("return MPI_Win_fence(0, 0);", "MPI_Win_fence")):
            source = self.write("bad.c", f"#include <mpi.h>\nint MPI_Barrier(MPI_Comm comm) {{\n  {statement}\n}}\n")
            done = compile_plugin("libbad.so", source, cwd=self.directory)
            self.assertEqual(done.returncode, 2)
            self.assertRegex(done.stderr, f"bad.c:3.*{name}")

    def test_a_plugin_that_registers_nothing_is_refused(self):
        compile_plugin("libempty.so", self.write("empty.c", "int answer = 42;\n"), cwd=self.directory)
        self.assertIn("COLLSIM_REGISTER", self.collsim("list", "--plugin", "libempty.so", status=2).stderr)

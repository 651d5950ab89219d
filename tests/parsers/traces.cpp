#include "parsers/traces.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "collsim/core/registry/registry.hpp"
#include "collsim/sim/network/loggops.hpp"
#include "collsim/workloads/generators/generators.hpp"
#include "collsim/workloads/replay/replay.hpp"

namespace collsim::testing {
namespace {

using namespace std::string_literals;
using workloads::TraceFormat;

constexpr int max_replayed_rank_count = 64;
/// Larger calls are cut into more segments than a test has time for.
constexpr Count max_replayed_count = 1 << 20;

FileSaver save_trace_file = nullptr;

void select_automatically(CollectiveSpec& spec) {
  if (spec.count > max_replayed_count ||
      std::ranges::any_of(spec.counts, [](Count count) { return count > max_replayed_count; })) {
    throw workloads::ReplayFailure{"skipped", "the call is too large"};
  }
  spec.selection = Selection{find_algorithm(spec.collective, spec.communicator(), automatic_name)};
}

void replay_trace(TraceFormat format, const std::string& path) {
  const workloads::TraceSource trace{.format = format, .path = path, .flops_per_second = 1e9};
  const int rank_count = count_trace_ranks(trace);
  if (rank_count > max_replayed_rank_count) return;
  const workloads::Description description{.jobs = {{trace, rank_count}}};
  const std::unique_ptr<workloads::Workload> job = open_workload(description.jobs.front());
  const platform::Description machine;
  std::vector<platform::NodeId> hosts(rank_count);
  std::ranges::iota(hosts, 0);
  for (const bool uses_loggops : {false, true}) try {
      const workloads::ReplayResult result = workloads::replay_workloads(
          {&job, 1},
          {.description = &description,
           .platform = &machine,
           .uses_loggops = uses_loggops,
           .use_network =
               [&](const auto& simulate) { simulate(*sim::make_loggops_network(machine.loggops)); },
           .hosts = hosts,
           .prepare_call = select_automatically});
      Seconds path_length;
      for (const CriticalCall& call : result.breakdown.critical_path) path_length += call.time;
      if (!(std::abs((path_length - result.time).value) <= 1e-9 * result.time.value)) {
        throw std::logic_error{"the critical path does not add up to the total time"};
      }
    } catch (const workloads::ReplayFailure&) {
      return;  // A damaged trace may well deadlock.
    }
}

void replay_collsim_trace(const std::string& text) {
  save_trace_file(R"(collsim-trace 1 1 2
comm 4 1 1 0
intercomm 5 0 1 / 0
9 1 issend 3 0 0 7 64
9 1 sendrecv 4 1 2 8 1 2 8
0 0 wait 3
5 1 allreduce - 4 0 bytes:12 user 1 3
5 1 alltoallv - 0 0 byte - 0 4 0
5 1 gatherv - 5 0 byte - 0 16
0 0 finalize
)",
                  "rank-1.trace");
  replay_trace(TraceFormat::collsim, save_trace_file(text, "rank-0.trace"));
}

const std::string collsim_trace_sample = R"(collsim-trace 1 0 2
comm 1 1 1 0
intercomm 2 0 0 / 1
10 5 irecv 0 0 -1 -1 64
10 5 irecv 1 0 1 9 64
10 5 sendrecv 1 0 2 8 0 2 8
0 0 cancel 1
0 0 wait 0:1:7
5 1 allreduce 0 1 0 bytes:12 user 1 3
free 1
5 1 alltoallv - 0 0 byte - 0 0 32
5 1 gatherv - 2 -2 byte - 0 0
0 9 unsupported MPI_Put
0 0 wait 0
0 0 finalize
)";

const std::string goal_trace_sample = R"(num_ranks 2
/* A comment. */ rank 0 {
first: calc 100 cpu 1
second_label: send 100000b to 1 tag 5 cpu 0 nic 1
second_label requires first
c: recv 8b from -1 tag -1
c irequires second_label
}
rank 1 {
a: recv 100000b from 0 tag 5
b: send 8b to 0 // Another.
b requires a
}
)";

const std::string simgrid_trace_sample = R"(0 init
1 init
0 compute 5e4
0 isend 1 3 100 0
1 irecv -333 -444 100 0
0 wait 0 1 3
1 waitall 1
0 sendRecv 4 1 4 1 1 1
1 sendRecv 4 0 4 0 1 1
0 reduce 8 100 1 0
1 reduce 8 100 1 0
0 alltoallv 3 1 2 4 1 3 1 1
1 alltoallv 7 3 4 6 2 4 1 1
0 scatterv 2 5 2 0 1 1
1 scatterv 0 0 5 0 1 1
0 finalize
1 finalize
)";

/// The metadata record, a compute node, and an allreduce of 64 bytes that depends on it.
const std::string chakra_trace_sample =
    "\x05\x0a\x03"
    "1.0"
    "\x06\x08\x01\x18\x04\x38\x05"
    "\x24\x08\x02\x18\x07\x28\x01"
    "\x52\x0d\x0a\x09"
    "comm_type"
    "\x48\x00"
    "\x52\x0d\x0a\x09"
    "comm_size"
    "\x48\x40"s;

}  // namespace

std::vector<Parser> list_trace_parsers(FileSaver save_file) {
  save_trace_file = save_file;
  using Text = const std::string&;
  return {
      {"collsim_trace", replay_collsim_trace, {collsim_trace_sample}},
      {"goal",
       [](Text text) { replay_trace(TraceFormat::goal, save_trace_file(text, "goal")); },
       {goal_trace_sample}},
      {"simgrid_trace",
       [](Text text) { replay_trace(TraceFormat::simgrid, save_trace_file(text, "actions")); },
       {simgrid_trace_sample}},
      {"chakra",
       [](Text text) { replay_trace(TraceFormat::chakra, save_trace_file(text, "nodes.0.et")); },
       {chakra_trace_sample}}};
}

}  // namespace collsim::testing

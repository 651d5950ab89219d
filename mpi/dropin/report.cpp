#include "collsim/mpi/dropin/report.hpp"

#include <algorithm>
#include <filesystem>
#include <numeric>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "collsim/mpi/native/types.hpp"
#include "collsim/support/output.hpp"

namespace collsim::dropin {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CallKind, collective, mode, ranks, remote_ranks, size, datatype,
                                   op, topology, served_by, declined, is_checked)

namespace {

using Calls = std::map<CallKind, Count>;
using Json = nlohmann::ordered_json;

/// Every rank's calls, on the first.
Calls gather_calls(const Calls& own, MPI_Comm comm) {
  int rank = 0;
  int ranks = 0;
  PMPI_Comm_rank(comm, &rank);
  PMPI_Comm_size(comm, &ranks);
  const std::string text = nlohmann::json(own).dump();
  const int length = mpi::narrow_count(std::ssize(text));
  std::vector<int> lengths(rank == 0 ? ranks : 0);
  PMPI_Gather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, 0, comm);
  std::vector<int> starts(lengths.size());
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
  std::string texts(std::reduce(lengths.begin(), lengths.end()), ' ');
  PMPI_Gatherv(text.data(), length, MPI_CHAR, texts.data(), lengths.data(), starts.data(), MPI_CHAR,
               0, comm);

  Calls all;
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    for (const auto& [call, count] :
         nlohmann::json::parse(texts.substr(starts[i], lengths[i])).get<Calls>())
      all[call] += count;
  }
  return all;
}

/// The keys that a report's row and a scenario have in common, but for the size.
Json keys_of(const CallKind& call) {
  Json keys{{"collective", name_of(call.collective)}};
  if (call.remote_ranks > 0) {
    keys["groups"] = {call.ranks, call.remote_ranks};
  } else {
    keys["ranks"] = call.ranks;
  }
  if (!call.op.empty()) keys.update({{"datatype", call.datatype}, {"op", call.op}});
  if (!call.topology.empty()) keys["neighbors"] = call.topology;
  return keys;
}

Json row_of(const CallKind& call, Count count) {
  Json row = keys_of(call);
  row.update({{"communicator", call.remote_ranks > 0 ? "inter" : "intra"},
              {"mode", name_of(call.mode)},
              {"size", call.size},
              {"calls", count},
              {"served_by", call.served_by},
              {"declined", Json::array()},
              {"verdict", call.is_checked ? "passed" : "unchecked"}});
  for (const auto& [component, reason] : call.declined)
    row["declined"].push_back({{"component", component}, {"reason", reason}});
  return row;
}

/// Up to eight, of those that move the most calls and bytes.
std::vector<Count> list_dominant_sizes(const std::map<Count, Count>& calls_by_size) {
  constexpr int max_size_count = 8;
  constexpr double latency_in_bytes = 16384;
  std::vector<Count> sizes;
  sizes.reserve(calls_by_size.size());
  for (const auto& [size, calls] : calls_by_size) sizes.push_back(size);
  std::ranges::stable_sort(sizes, std::greater{}, [&](Count size) {
    return static_cast<double>(calls_by_size.at(size)) *
           (static_cast<double>(size) + latency_in_bytes);
  });
  if (std::ssize(sizes) > max_size_count) sizes.erase(sizes.begin() + max_size_count, sizes.end());
  std::ranges::sort(sizes);
  return sizes;
}

Json scenario_of(const Calls& calls) {
  std::map<CallKind, std::map<Count, Count>> variants;
  int hosts = 1;
  for (const auto& [call, count] : calls) {
    variants[{.collective = call.collective,
              .ranks = call.ranks,
              .remote_ranks = call.remote_ranks,
              .datatype = call.datatype,
              .op = call.op,
              .topology = call.topology}][call.size] += count;
    hosts = std::max(hosts, call.ranks + call.remote_ranks);
  }
  Json scenario{
      {"name", "The collectives that a program called"},
      {"platform",
       {{"topology", "star"}, {"hosts", hosts}, {"bandwidth", "100Gbps"}, {"latency", "500ns"}}},
      {"algorithm", "auto"},
      {"variants", Json::object()}};
  for (const auto& [call, sizes] : variants) {
    Json patch = keys_of(call);
    std::string name = fmt::format("{} on {}", name_of(call.collective), call.ranks);
    if (call.remote_ranks > 0) name += fmt::format("+{}", call.remote_ranks);
    if (!call.op.empty()) name += fmt::format(", {} of {}", call.op, call.datatype);
    if (scenario["variants"].contains(name))
      name += fmt::format(", variant {}", scenario["variants"].size() + 1);
    // A program's own op becomes a sum over as many bytes.
    if (is_reduction(call.collective) && call.op.empty()) patch["datatype"] = "uint8";
    if (call.collective != Collective::barrier) patch["size"] = list_dominant_sizes(sizes);
    scenario["variants"][name] = patch;
  }
  return scenario;
}

}  // namespace

void Report::add(const CallKind& call) {
  const std::lock_guard lock{mutex_};
  ++calls_[call];
}

void Report::write(MPI_Comm comm, const std::string& path, const std::string& chain) const {
  const Calls calls = gather_calls(calls_, comm);
  int rank = 0;
  PMPI_Comm_rank(comm, &rank);
  if (rank != 0) return;

  Json report{{"format", 1}, {"chain", chain}, {"calls", Json::array()}};
  for (const auto& [call, count] : calls) report["calls"].push_back(row_of(call, count));
  if (!calls.empty()) {
    const std::string scenario_path =
        std::filesystem::path{path}.replace_extension(".scenario.json");
    Output{scenario_path}.write(scenario_of(calls).dump(2) + '\n');
    report["scenario"] = scenario_path;
  }
  Output{path}.write(report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
}

}  // namespace collsim::dropin

// A tune string for UCC's `ucp` transport. UCC takes neither user ops nor derived types,
// and an algorithm that cannot serve a call falls back by itself.

#include <fmt/core.h>

#include "collsim/algorithms/offload/ucp_rules.hpp"
#include "collsim/libraries/mpi/model.hpp"
#include "collsim/reports/escape.hpp"
#include "collsim/support/text.hpp"
#include "collsim/support/text_file.hpp"
#include "collsim/tuning/settings.hpp"
#include "collsim/tuning/target.hpp"

namespace collsim::tuning {
namespace {

using enum Collective;

Count message_size(Collective collective, int ranks, Bytes size) {
  return size.value * (counts_whole_vector(collective) ? 1 : ranks);
}

std::string_view default_name(const Point& point) {
  const CollectiveSpec& call = point.spec;
  return algorithms::offload::ucp_default(
      call.collective, call.ranks(),
      Bytes{message_size(call.collective, call.ranks(), point.size)});
}

/// Its `pairwise` all-to-all posts everything at once, unless both the team and the call are large.
std::string_view name_in_ucc(const Algorithm& algorithm) {
  const bool is_pairwise = algorithm.collective == alltoall && algorithm.name == "linear";
  return is_pairwise ? "pairwise" : algorithm.peers.ucc;
}

bool runs_as_such(const Algorithm& algorithm, const Point& point) {
  constexpr int largest_small_team = 32;
  constexpr Count largest_small_call = 66'000;
  const CollectiveSpec& call = point.spec;
  if (name_in_ucc(algorithm) == "pairwise") {
    const bool is_paced = call.ranks() > largest_small_team &&
                          message_size(alltoall, call.ranks(), point.size) > largest_small_call;
    return is_paced == (algorithm.name != "linear");
  }
  if (call.collective == allreduce && algorithm.name == "ring")
    return call.count % call.ranks() == 0;
  return !algorithm.peers.ucc.empty();
}

class Ucc final : public Target {
 public:
  std::string_view obstacle(Collective collective) const override {
    const bool is_tunable = collective == bcast || collective == reduce ||
                            collective == allreduce || collective == allgather ||
                            collective == alltoall;
    return is_tunable ? ""
                      : "UCC is tuned for bcast, reduce, allreduce, allgather and alltoall only";
  }

  std::vector<Selection> offers(const Algorithm& algorithm, const Point& point) const override {
    if (!runs_as_such(algorithm, point)) return {};
    // A tune string sets no parameters, and UCC's trees send the data whole.
    Selection selection{algorithm};
    if (value_of(selection, "segment")) selection.set("segment", 0);
    return {selection};
  }

  std::optional<Selection> default_at(const Point& point) const override {
    for (const Algorithm* each : algorithms_for(point.spec.collective, CommunicatorKind::intra)) {
      if (name_in_ucc(*each) == default_name(point) && runs_as_such(*each, point))
        return Selection{*each};
    }
    return std::nullopt;
  }

  std::string file(std::span<const Rules> rules) const override {
    std::string entries;
    for (const auto& [collective, brackets] : rules) {
      for (const Bracket& bracket : brackets) {
        for (const auto& [from, until, selection] : bracket.bands) {
          entries += fmt::format("{}{}:{}-{}:[{}-{}]:@{}", entries.empty() ? "" : "#",
                                 name_of(collective), message_size(collective, bracket.from, from),
                                 message_size(collective, bracket.from, until), bracket.from,
                                 bracket.until - 1, name_in_ucc(*selection.algorithm));
        }
      }
    }
    return entries + '\n';
  }

  /// Naming the components makes an Open MPI without `ucc` fail to start.
  std::optional<ConfirmationSetup> get_confirmation_setup(const std::string& path) const override {
    return ConfirmationSetup{&libraries::open_mpi_library,
                             {{"UCC_TL_UCP_TUNE", std::string{trim(read_text_file(path))}}},
                             {{"OMPI_MCA_coll", "ucc,tuned,basic,libnbc,self"},
                              {"OMPI_MCA_coll_ucc_enable", "1"},
                              {"OMPI_MCA_coll_ucc_priority", "100"}}};
  }

  std::string usage(const std::string& path) const override {
    return fmt::format("UCC_TL_UCP_TUNE=\"$({})\" mpirun -x UCC_TL_UCP_TUNE",
                       reports::shell_command(std::vector<std::string>{"cat", path}));
  }
};

}  // namespace

std::unique_ptr<Target> ucc() { return std::make_unique<Ucc>(); }

}  // namespace collsim::tuning

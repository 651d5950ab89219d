#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "collsim/sim/network/zeroed_array.hpp"
#include "collsim/sim/symmetry/rank_tracer.hpp"
#include "collsim/sim/symmetry/symmetry.hpp"

namespace collsim::sim {

/// Sums the traces of all ranks, class by class, and checks the conditions of Symmetry on the sums.
/// Its memory follows the representatives' messages and the links, and not all messages.
class ClassSums {
 public:
  ClassSums(const platform::Fabric& fabric, RankClasses classes, int rank_count)
      : fabric_{fabric},
        classes_{classes},
        rank_count_{rank_count},
        traffic_{fabric.link_count()} {}

  /// Starts the class that `rank` represents. Its own trace must be added too.
  void start_class(EndpointId rank, const RankTrace& trace);
  /// `trace` has the signature of its representative's.
  void add_trace(const RankTrace& trace);

  /// Nothing unless the conditions hold.
  std::optional<Symmetry> make_symmetry();

 private:
  struct TransferClass {
    EndpointId rank;
    /// The representative's transfer, with the sum of the class's message hashes.
    RankTrace::Transfer sum;
  };

  bool pair_transfers(RankQuotient& quotient) const;
  bool merge_links(LinkQuotient& quotient);
  std::uint64_t hash_link(platform::LinkId link);

  const platform::Fabric& fabric_;
  RankClasses classes_;
  int rank_count_;

  /// Of all representatives. Those of the current class come last.
  std::vector<TransferClass> transfers_;
  std::vector<platform::LinkId> hop_links_;
  std::size_t first_transfer_index_ = 0;
  /// Of the current representative's hops.
  std::vector<std::uint64_t> hop_hashes_;

  /// For each link, the sum of the hashes of the representatives' hops that its own stand for.
  ZeroedArray<std::uint64_t> traffic_;
  std::vector<platform::LinkId> used_links_;
};

}  // namespace collsim::sim

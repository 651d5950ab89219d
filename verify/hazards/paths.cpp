#include "collsim/verify/hazards/paths.hpp"

#include <fmt/core.h>

namespace collsim::verify {
namespace {

std::string describe(const Decision& decision) {
  using enum Decision::Kind;
  const std::string_view collective = name_of(decision.collective);
  if (decision.kind == entered)
    return fmt::format("enters {}/{}", collective, to_string(decision.selection));
  const std::string_view answer = decision.kind == served     ? "serve"
                                  : decision.kind == declined ? "decline"
                                                              : "fail";
  return fmt::format("has {} {} the {}", decision.component, answer, collective);
}

bool are_alike(const Decision& left, const Decision& right) {
  return left.kind == right.kind && left.selection == right.selection &&
         left.component == right.component;
}

}  // namespace

void Paths::reset(int ranks) {
  has_entered_.assign(ranks, false);
  paths_.clear();
}

void Paths::on_decision(const Step& step, const Decision& decision) {
  // Without a chain, the first is the case's own algorithm.
  const bool is_first = !has_entered_[step.rank];
  has_entered_[step.rank] = true;
  if (is_first && decision.depth == 0 && decision.kind == Decision::Kind::entered) return;
  const auto& [local, remote, rank] = decision.membership;
  const bool is_inter = decision.membership.is_inter();
  // The root's group stands aside there, so its ranks' paths rightly differ.
  if (is_inter && has_root(decision.collective)) return;

  Path& path = paths_[{std::min(local, remote), std::max(local, remote), step.branch_id}];
  path.progress.resize(decision.membership.ranks());
  const std::uint32_t position = path.progress[rank + (remote < local ? remote.size : 0)]++;
  if (position == path.entries.size()) path.entries.push_back({decision, step.rank});
  const Entry& first = path.entries[position];
  if (are_alike(first.decision, decision)) return;
  throw Fault{
      Fault{FaultKind::divergent_paths, fmt::format("it {} where rank {} {}", describe(decision),
                                                    first.rank, describe(first.decision))}
          .blame(step.rank)};
}

}  // namespace collsim::verify

#include "collsim/workloads/replay/profile.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "collsim/support/unit_text.hpp"

namespace collsim::workloads {
namespace {

constexpr std::size_t first_collective_total = 2;
/// Bounds the memory of a path.
constexpr std::size_t max_sized_categories = 256;
constexpr std::size_t max_listed_categories = 10;
/// Concurrent operations of a process are drawn on separate tracks.
constexpr int tracks_per_process = 32;

/// Of a message, or of a collective's vector or mean block.
Bytes get_operation_size(const Operation& operation, const CallTable& calls) {
  if (operation.kind == OperationKind::compute) return {};
  if (operation.kind != OperationKind::collective) return operation.get_size();
  const CallArguments& call = calls.get_call(operation.call);
  return calls.get_element_type(call.element_type).type.size() *
         (call.count + static_cast<Count>(operation.amount));
}

}  // namespace

std::string describe_operation(const Operation& operation, const CallTable& calls) {
  if (operation.kind == OperationKind::compute) return "compute";
  if (operation.kind == OperationKind::collective) {
    const Collective collective = calls.get_call(operation.call).collective;
    const Bytes size = calls.get_call_size(operation.call);
    return fmt::format("{}{} on {} ranks", name_of(collective),
                       size == Bytes{} ? "" : " of " + format_size(size),
                       calls.get_communicator(operation.communicator).members.size());
  }
  const std::string peer =
      operation.peer == any_source ? "any rank" : fmt::format("rank {}", operation.peer);
  const std::string tag =
      operation.tag == any_tag ? "any tag" : fmt::format("tag {}", operation.tag);
  if (operation.kind == OperationKind::receive)
    return fmt::format("receive from {} with {}", peer, tag);
  return fmt::format("send of {} to {} with {}", format_size(operation.get_size()), peer, tag);
}

Profile::Profile(std::size_t process_count, std::size_t max_timeline_spans)
    : activities_(process_count),
      call_totals_{{"send"}, {"receive"}},
      max_timeline_spans_{max_timeline_spans} {
  for (const Collective collective : all_collectives())
    call_totals_.push_back({std::string{name_of(collective)}});
}

PathCategory Profile::record_operation(Rank process, const Operation& operation,
                                       const CallTable& calls, Seconds start, Seconds end) {
  const bool is_collective = operation.kind == OperationKind::collective;
  const Bytes size = get_operation_size(operation, calls);
  if (max_timeline_spans_ > 0 && end > start) {
    if (timeline_.spans.size() < max_timeline_spans_) {
      add_span(process, describe_operation(operation, calls), size, start, end);
    } else {
      timeline_.is_cut_short = true;
    }
  }
  if (operation.kind == OperationKind::compute) return compute_category;

  std::size_t index = operation.kind == OperationKind::send ? 0 : 1;
  if (is_collective)
    index = first_collective_total + std::to_underlying(calls.get_call(operation.call).collective);
  CallTotal& total = call_totals_[index];
  ++total.count;
  total.bytes += std::min(size, Bytes{std::numeric_limits<Count>::max()} - total.bytes);
  total.time += end - start;
  const CategoryKey key =
      is_collective ? CategoryKey{index, calls.get_call_size(operation.call).value,
                                  calls.get_communicator(operation.communicator).members.size()}
                    : CategoryKey{0, size.value, 0};
  return find_category(key, operation, calls);
}

PathCategory Profile::find_category(const CategoryKey& key, const Operation& operation,
                                    const CallTable& calls) {
  if (const auto known = categories_.find(key); known != categories_.end()) return known->second;
  const std::size_t index = std::get<0>(key);
  const bool has_room = category_names_.size() < max_sized_categories;
  const auto [entry, is_new] =
      categories_.try_emplace(has_room ? key : CategoryKey{index, -1, 0},
                              static_cast<PathCategory>(category_names_.size()));
  if (!is_new) return entry->second;
  if (!has_room) {
    category_names_.push_back((index == 0 ? "messages" : call_totals_[index].call) +
                              " of other sizes");
  } else if (index == 0) {
    category_names_.push_back("messages of " + format_size(operation.get_size()));
  } else {
    category_names_.push_back(describe_operation(operation, calls));
  }
  return entry->second;
}

void Profile::add_span(Rank process, std::string label, Bytes size, Seconds start, Seconds end) {
  const int first_track = process * tracks_per_process;
  if (std::ssize(track_ends_) <= first_track) {
    track_ends_.resize(first_track + tracks_per_process);
    timeline_.endpoints.resize(track_ends_.size());
  }
  for (int track = first_track; track < first_track + tracks_per_process; ++track) {
    if (track_ends_[track] > start) continue;
    track_ends_[track] = end;
    timeline_.endpoints[track] =
        fmt::format("rank {}{}", process, track == first_track ? "" : " (concurrent)");
    timeline_.spans.push_back(
        {track, Trace::Activity::work, start, end, size, 0, std::move(label)});
    return;
  }
  timeline_.is_cut_short = true;
}

WorkloadBreakdown Profile::create_breakdown(const Path& critical_path, Seconds time,
                                            int process_count) const {
  const double share = 1.0 / process_count;
  WorkloadBreakdown breakdown{
      .compute = compute_time_ * share,
      .exposed_communication = std::max(time - compute_time_ * share, Seconds{}),
      .overlapped_communication = overlapped_time_ * share};
  for (const CallTotal& total : call_totals_) {
    if (total.count > 0)
      breakdown.calls.push_back({total.call, total.count, total.bytes, total.time * share});
  }
  std::vector<CriticalCall>& listed = breakdown.critical_path;
  const std::vector<Seconds> totals = critical_path.compute_totals();
  for (std::size_t category = 0; category < totals.size(); ++category) {
    if (totals[category] > Seconds{})
      listed.push_back({category_names_[category], totals[category]});
  }
  std::ranges::sort(listed, [](const auto& left, const auto& right) {
    return std::tie(right.time.value, left.call) < std::tie(left.time.value, right.call);
  });
  for (; listed.size() > max_listed_categories; listed.pop_back()) {
    listed[max_listed_categories - 1].call = "other calls";
    listed[max_listed_categories - 1].time += listed.back().time;
  }
  return breakdown;
}

}  // namespace collsim::workloads

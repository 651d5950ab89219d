#include "collsim/workloads/replay/path.hpp"

#include <algorithm>

namespace collsim::workloads {

void Path::start_segment(PathCategory category) {
  constexpr int max_depth = 64;
  if (depth_ == max_depth) {
    previous_ = std::make_shared<const Segment>(Segment{.earlier_totals = compute_totals()});
    depth_ = 0;
  } else if (last_duration_ > Seconds{}) {
    previous_ = std::make_shared<const Segment>(
        Segment{std::move(previous_), {}, last_duration_, last_category_});
    ++depth_;
  }
  last_category_ = category;
  last_duration_ = {};
}

std::vector<Seconds> Path::compute_totals() const {
  std::vector<Seconds> totals(std::size_t{last_category_} + 1);
  totals[last_category_] = last_duration_;
  for (const Segment* segment = previous_.get(); segment != nullptr;
       segment = segment->previous.get()) {
    const std::vector<Seconds>& earlier = segment->earlier_totals;
    totals.resize(std::max({totals.size(), earlier.size(), std::size_t{segment->category} + 1}));
    totals[segment->category] += segment->duration;
    for (std::size_t category = 0; category < earlier.size(); ++category)
      totals[category] += earlier[category];
  }
  return totals;
}

}  // namespace collsim::workloads

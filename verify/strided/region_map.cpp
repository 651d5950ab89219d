#include "collsim/verify/strided/region_map.hpp"

#include <ranges>

namespace collsim::verify {

bool RegionEditor::read(std::span<const StridedRegion> regions, const AffineMap& query,
                        RegionMap& result) {
  const std::size_t first_index = result.size();
  Count missing = query.range.size();
  // While all parts are one term at one shift, the whole query stands for them.
  bool is_uniform = true;
  Count shift = 0;
  for (const StridedRegion& region : std::views::reverse(regions)) {
    if (missing == 0) break;
    if (!region.source.range.has_hull_overlap(query.range)) continue;
    inside_.clear();
    split_range(query.range, region.source.range, &inside_, nullptr);
    for (const StridedRange& part : inside_) {
      const AffineMap source = region.source.restrict_to(part);
      if (result.size() == first_index) shift = source.offset - part.start;
      result.push_back(
          {compose_with_inverse(source, query.restrict_to(part)), region.id, region.is_snapshot});
      is_uniform = is_uniform && source.is_translation() && source.offset - part.start == shift &&
                   region.id == result[first_index].id &&
                   region.is_snapshot == result[first_index].is_snapshot;
      missing -= part.size();
    }
  }
  if (missing != 0) return false;
  if (is_uniform && result.size() > first_index + 1) {
    result.resize(first_index + 1);
    result.back().source =
        compose_with_inverse({query.range, query.range.start + shift, query.range.stride}, query);
  }
  return true;
}

void RegionEditor::write(RegionMap& regions, StridedRange range,
                         std::span<const StridedRegion> contents) {
  if (range.stride == range.run) range = StridedRange::make_contiguous(range.start, range.end());
  remainders_.clear();
  Count uncleared = range.size();
  for (std::size_t index = regions.size(); index-- > 0 && uncleared > 0;) {
    const StridedRegion& region = regions[index];
    if (!region.source.range.has_hull_overlap(range)) continue;
    inside_.clear();
    split_range(region.source.range, range, &inside_, nullptr);
    if (inside_.empty()) continue;
    for (const StridedRange& part : inside_) uncleared -= part.size();
    outside_.clear();
    split_range(region.source.range, range, nullptr, &outside_);
    for (const StridedRange& part : outside_)
      remainders_.push_back({region.source.restrict_to(part), region.id, region.is_snapshot});
    regions.erase(regions.begin() + static_cast<std::ptrdiff_t>(index));
  }
  regions.append_range(remainders_);
  regions.append_range(contents);
}

}  // namespace collsim::verify

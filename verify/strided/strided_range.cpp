#include "collsim/verify/strided/strided_range.hpp"

#include <algorithm>
#include <numeric>

namespace collsim::verify {
namespace {

using Ranges = std::vector<StridedRange>;

/// Visits what `range` has in [begin, end): a partial run, whole runs, and another partial run.
template <class Visitor>
void for_each_clipped(const StridedRange& range, Count begin, Count end, Visitor visit) {
  const Count range_end = range.end();
  if (begin <= range.start && range_end <= end) return visit(range);
  begin = std::max(begin, range.start);
  end = std::min(end, range_end);
  if (begin >= end) return;
  if (range.count == 1) return visit(StridedRange::make_contiguous(begin, end));

  const auto visit_partial = [&](Count index) {
    const Count start = range.start + index * range.stride;
    const Count low = std::max(start, begin);
    const Count high = std::min(start + range.run, end);
    if (low < high) visit(StridedRange::make_contiguous(low, high));
  };
  Count first = (begin - range.start) / range.stride;
  Count last = (end - 1 - range.start) / range.stride;
  if (first == last) return visit_partial(first);
  if (range.start + first * range.stride < begin) visit_partial(first++);
  if (range.start + last * range.stride + range.run > end) visit_partial(last--);
  if (first <= last)
    visit(StridedRange{range.start + first * range.stride, range.run, range.stride,
                       last - first + 1});
}

void append_clipped(const StridedRange& range, Count begin, Count end, Ranges* parts) {
  if (parts == nullptr) return;
  for_each_clipped(range, begin, end,
                   [parts](const StridedRange& part) { parts->push_back(part); });
}

/// Appends `pattern`, which lies in the first run of `range`, and its image in each other run.
void append_repeated(const StridedRange& pattern, const StridedRange& range, Ranges& parts) {
  if (pattern.count <= range.count) {
    for (Count i = 0; i < pattern.count; ++i)
      parts.push_back({pattern.start + i * pattern.stride, pattern.run, range.stride, range.count});
  } else {
    for (Count i = 0; i < range.count; ++i)
      parts.push_back(
          {pattern.start + i * range.stride, pattern.run, pattern.stride, pattern.count});
  }
}

/// Appends the intersection of `range` with `mask`, within whose period it has one phase.
void intersect_in_phase(const StridedRange& range, const StridedRange& mask, Ranges& parts) {
  for_each_clipped(mask, range.start, range.start + range.run,
                   [&](const StridedRange& pattern) { append_repeated(pattern, range, parts); });
}

/// Appends the intersection with `mask`, whose pattern holds over the whole hull of `range`.
void intersect_periodic(const StridedRange& range, const StridedRange& mask, Ranges* parts) {
  if (parts == nullptr || mask.run == 0) return;
  if (range.count == 1 || range.stride % mask.stride == 0)
    return intersect_in_phase(range, mask, *parts);

  // Either way is exact; take the one with fewer parts.
  const Count first_run = std::max<Count>(range.start - mask.start, 0) / mask.stride;
  const Count end_run = std::min((range.end() - 1 - mask.start) / mask.stride + 1, mask.count);
  const Count phase_count =
      end_run - first_run <= 2
          ? range.count
          : std::min(mask.stride / std::gcd(mask.stride, range.stride), range.count);
  if (end_run - first_run <= phase_count) {
    for (Count index = first_run; index < end_run; ++index) {
      const Count start = mask.start + index * mask.stride;
      append_clipped(range, start, start + mask.run, parts);
    }
    return;
  }
  for (Count phase = 0; phase < phase_count; ++phase) {
    intersect_in_phase({range.start + phase * range.stride, range.run, phase_count * range.stride,
                        (range.count - phase + phase_count - 1) / phase_count},
                       mask, *parts);
  }
}

}  // namespace

void split_range(const StridedRange& range, const StridedRange& mask, Ranges* inside,
                 Ranges* outside) {
  const Count mask_end = mask.end();
  append_clipped(range, range.start, mask.start, outside);
  append_clipped(range, mask_end, range.end(), outside);
  if (mask.count == 1) return append_clipped(range, mask.start, mask_end, inside);
  const StridedRange gaps{mask.start + mask.run, mask.stride - mask.run, mask.stride,
                          mask.count - 1};
  for_each_clipped(range, mask.start, mask_end, [&](const StridedRange& part) {
    intersect_periodic(part, mask, inside);
    intersect_periodic(part, gaps, outside);
  });
}

AffineMap compose_with_inverse(const AffineMap& values, const AffineMap& positions) {
  const Count run = positions.range.run;
  const Count count = positions.range.count;
  AffineMap result{
      {positions.offset, run, positions.offset_stride, count}, values.offset, values.offset_stride};
  if (result.range.stride < 0) {
    result.range.start += (count - 1) * result.range.stride;
    result.offset += (count - 1) * result.offset_stride;
    result.range.stride = -result.range.stride;
    result.offset_stride = -result.offset_stride;
  }
  if (count == 1 || (result.range.stride == run && result.offset_stride == run)) {
    result.range = {result.range.start, run * count, run * count};
    result.offset_stride = run * count;
  }
  return result;
}

}  // namespace collsim::verify

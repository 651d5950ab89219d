#include "collsim/verify/strided/strided_provenance.hpp"

#include <algorithm>

namespace collsim::verify {
namespace {

/// Regions are scanned, so Provenance is faster for a buffer with more.
constexpr std::size_t max_regions_per_buffer = 2048;
/// A copy of more regions becomes a snapshot, or their number could double in each round.
constexpr std::size_t max_copied_regions = 3;

constexpr Bytes region_memory{sizeof(StridedRegion)};
constexpr Bytes buffer_memory{64};

void require(bool condition) {
  if (!condition) throw NotProved{};
}

/// Maps each byte of `from` to the corresponding byte of `to`.
AffineMap make_byte_map(const StridedSlice& from, const StridedSlice& to) {
  const Count run = from.first.bytes().value;
  require(run == to.first.bytes().value && from.count == to.count);
  const StridedRange indices{0, run, run, from.count};
  return compose_with_inverse({indices, to.first.byte_offset(), to.stride * to.first.unit},
                              {indices, from.first.byte_offset(), from.stride * from.first.unit});
}

/// The slice with the length of `slice` at offset 0.
StridedSlice move_to_origin(Slice slice) {
  slice.offset = 0;
  return {slice};
}

}  // namespace

StridedProvenance::StridedProvenance(Definition& definition, Budget& budget)
    : definition_{definition},
      budget_{budget},
      arena_{budget},
      terms_{definition.spec().ranks(),
             is_reduction(definition.spec().collective) && definition.spec().op.is_commutative(),
             &arena_},
      is_allgather_{definition.spec().collective == Collective::allgather ||
                    definition.spec().collective == Collective::allgatherv} {
  require(definition.spec().communicator() == CommunicatorKind::intra);
  ranks_.reserve(definition.spec().ranks());
}

RegionMap& StridedProvenance::get_buffer(EndpointId rank, BufferId buffer) {
  return ranks_[rank].buffers[static_cast<std::size_t>(buffer)];
}

void StridedProvenance::on_begin(EndpointId rank, const Call& /*call*/, const Plan& plan) {
  ranks_.push_back({std::vector<RegionMap>(2), plan.contribution, plan.result});
  const Slice& own = plan.contribution;
  const Count displacement = is_allgather_ ? displacements_.back() : 0;
  if (is_allgather_) displacements_.push_back(displacement + own.bytes().value);
  if (own.empty()) return;
  const auto range = StridedRange::make_contiguous(own.byte_offset(), own.byte_end());
  contents_.assign(
      1, {{range, displacement, range.stride}, is_allgather_ ? 0 : static_cast<TermId>(rank)});
  write(rank, {own}, contents_);
}

void StridedProvenance::on_aggregator(EndpointId /*aggregator*/, const Plan& /*plan*/) {
  ranks_.push_back({std::vector<RegionMap>(2)});
}

void StridedProvenance::on_allocate(EndpointId rank, BufferId /*buffer*/, Bytes /*size*/) {
  budget_.spend(buffer_memory);
  ranks_[rank].buffers.emplace_back();
}

void StridedProvenance::read(EndpointId rank, const StridedSlice& from, const StridedSlice& to,
                             RegionMap& contents) {
  contents.clear();
  require(from.first.buffer != BufferId::zeros);
  require(editor_.read(get_buffer(rank, from.first.buffer), make_byte_map(from, to), contents));
}

void StridedProvenance::write(EndpointId rank, const StridedSlice& to, const RegionMap& contents) {
  RegionMap& regions = get_buffer(rank, to.first.buffer);
  const std::size_t old_capacity = regions.capacity();
  editor_.write(regions, make_byte_map(to, to).range, contents);
  require(regions.size() <= max_regions_per_buffer);
  budget_.spend(region_memory * static_cast<Count>(regions.capacity() - old_capacity));
}

void StridedProvenance::copy(EndpointId source_rank, const StridedSlice& from,
                             EndpointId target_rank, const StridedSlice& to) {
  read(source_rank, from, to, contents_);
  // A reduction needs its operands' terms, so only calls without one take snapshots.
  if (contents_.size() > max_copied_regions && !is_reduction(definition_.spec().collective)) {
    budget_.spend(buffer_memory + region_memory * std::ssize(contents_));
    snapshots_.push_back(contents_);
    contents_.assign(
        1, {make_byte_map(to, to), static_cast<std::uint32_t>(snapshots_.size() - 1), true});
  }
  write(target_rank, to, contents_);
}

void StridedProvenance::on_deliver(const sim::Message& send, const sim::Message& receive) {
  if (!send.slice.empty()) copy(receive.peer, {send.slice}, send.peer, {receive.slice});
}

void StridedProvenance::on_copy(const Step& step, const Slice& from, const Slice& to) {
  copy(step.rank, {from}, step.rank, {to});
}

void StridedProvenance::on_reduce(const Step& step, const Slice& left, const Slice& right,
                                  const Slice& result) {
  reduce(step.rank, {left}, {right}, {result});
}

StridedRegion StridedProvenance::combine(const StridedRegion& left, const StridedRegion& right,
                                         const StridedRange& part) {
  AffineMap source = left.source.restrict_to(part);
  const AffineMap other = right.source.restrict_to(part);
  require(source.offset_stride == other.offset_stride);
  Value value = terms_.combine({left.id, source.offset}, {right.id, other.offset}, {});
  source.offset = value.offset;
  const CollectiveSpec& spec = definition_.spec();
  if (spec.collective == Collective::allreduce && terms_.is_fold_of(value.term, 0, spec.ranks())) {
    if (!complete_term_) complete_term_ = value.term;
    has_several_complete_terms_ |= value.term != *complete_term_;
    completed_size_ += static_cast<double>(part.size());
    value.term = *complete_term_;
  }
  return {source, value.term};
}

void StridedProvenance::reduce(EndpointId rank, const StridedSlice& left, const StridedSlice& right,
                               const StridedSlice& result) {
  read(rank, left, result, lefts_);
  read(rank, right, result, rights_);
  contents_.clear();
  for (const StridedRegion& first : lefts_) {
    for (const StridedRegion& second : rights_) {
      if (!first.source.range.has_hull_overlap(second.source.range)) continue;
      parts_.clear();
      split_range(first.source.range, second.source.range, &parts_, nullptr);
      for (const StridedRange& part : parts_) contents_.push_back(combine(first, second, part));
    }
  }
  write(rank, result, contents_);
}

void StridedProvenance::require_region(const StridedRegion& region,
                                       std::span<const ResultSegment> expected) const {
  // A translation that lies in one segment is right throughout if its first byte is.
  const auto& [range, offset, offset_stride] = region.source;
  for (Count run = 0; run < range.count; ++run) {
    const Count start = range.start + run * range.stride;
    const auto index =
        std::ranges::upper_bound(segment_starts_, start) - segment_starts_.begin() - 1;
    const ResultSegment& segment = expected[index];
    require(terms_.is_fold_of(region.id, segment.first, segment.ranks));
    require(offset + run * offset_stride == segment.offset + start - segment_starts_[index]);
    if (region.source.is_translation() && range.end() <= segment_starts_[index + 1]) return;
    require(start + range.run <= segment_starts_[index + 1]);
  }
}

void StridedProvenance::require_contents(EndpointId rank, const Slice& slice,
                                         std::span<const ResultSegment> expected) {
  if (slice.empty()) return;
  segment_starts_.assign(1, 0);
  for (const ResultSegment& segment : expected)
    segment_starts_.push_back(segment_starts_.back() + segment.length);
  require(segment_starts_.back() == slice.bytes().value);

  read(rank, {slice}, move_to_origin(slice), contents_);
  while (!contents_.empty()) {
    const StridedRegion region = contents_.back();
    contents_.pop_back();
    budget_.count_step();
    if (!region.is_snapshot) {
      require_region(region, expected);
      continue;
    }
    const StridedRange& range = region.source.range;
    const AffineMap inverse =
        compose_with_inverse({range, range.start, range.stride}, region.source);
    require(editor_.read(snapshots_[region.id], inverse, contents_));
  }
}

std::optional<Failure> StridedProvenance::conclude() {
  const CollectiveSpec& spec = definition_.spec();
  for (EndpointId rank = 0; rank < spec.ranks(); ++rank) {
    const RankState& state = ranks_[rank];
    require(state.result.bytes() == definition_.result_size(rank) &&
            state.contribution.bytes() == definition_.contribution_size(rank));
    if (is_allgather_) {
      const ResultSegment all{0, 1, 0, displacements_.back()};
      require_contents(rank, state.result, {&all, 1});
    } else if (state.result.empty() && !is_reduce_scatter(spec.collective)) {
      const ResultSegment own{rank, 1, 0, state.contribution.bytes().value};
      require_contents(rank, state.contribution, {&own, 1});
    } else {
      require_contents(rank, state.result, definition_.result_of(rank));
    }
  }
  // Each element was completed at least once. If only once, all ranks have copies of one tree.
  require(!has_several_complete_terms_ || !spec.promises_same_bits() ||
          completed_size_ == static_cast<double>(definition_.result_size(0).value));
  return std::nullopt;
}

}  // namespace collsim::verify

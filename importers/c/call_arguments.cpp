#include "collsim/importers/c/call_arguments.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "collsim/core/call/rank_calls.hpp"
#include "collsim/importers/c/neighbors.hpp"
#include "collsim/importers/operands.hpp"

namespace collsim::importers {
namespace {

constexpr std::string_view send_buffer_name = "the send buffer";
constexpr std::string_view receive_buffer_name = "the receive buffer";
/// A datatype with gaps is mapped element by element, so only cases this small get one.
constexpr Count max_elements_with_gaps = 1024;

bool is_contiguous(const Datatype& type) {
  return type.is_dense(2) && type.true_lower_bound() == Bytes{0} && type.lower_bound() == Bytes{0};
}

Datatype make_opaque_type(Bytes size) {
  return Datatype::contiguous(size.value, Datatype{Primitive::byte});
}

}  // namespace

std::int32_t CallArguments::get_element_size(const Invocation& call) {
  return is_reduction(call.collective) ? Operands{call}.input.unit : 1;
}

CallArguments::CallArguments(const CAlgorithm& algorithm, const Comm& comm, const Invocation& call,
                             Storage& storage, Handles& handles)
    : algorithm_{algorithm},
      comm_{comm},
      storage_{storage},
      handles_{handles},
      max_block_count_{has_one_vector(call.collective) ? 1 : comm.size()} {
  arguments_.comm = handles.get_call_comm();
  arguments_.root = Operands{call}.root;
  if (call.collective == Collective::barrier) return;
  read_checked_call(call);
  if (is_reduction(call.collective)) {
    describe_reduction(call);
  } else if (is_neighborhood(call.collective)) {
    describe_neighborhood(call);
  } else {
    describe_movement(call);
  }
}

// Every condition here has the same value on all ranks.
void CallArguments::read_checked_call(const Invocation& call) {
  RankCalls* calls = comm_.endpoint().context().checked_calls;
  if (calls == nullptr) return;
  const CollectiveSpec& spec = calls->spec();
  if (spec.selection.name() != algorithm_.name || spec.collective != call.collective) return;

  const Count ranks = spec.ranks();
  Count count = spec.count;
  for (const Count block_count : spec.counts) count = std::max(count, block_count);
  allows_gaps_ =
      !algorithm_.has_flag(COLLSIM_CONTIGUOUS_TYPES) &&
      count <= max_elements_with_gaps / ranks / (has_one_vector(call.collective) ? 1 : ranks);

  // The preconditions on the count were tested in bytes, unless the call is a reduction.
  const Count min_count = std::max(algorithm_.get_bound(COLLSIM_MIN_COUNT(1)),
                                   algorithm_.has_flag(COLLSIM_COUNT_AT_LEAST_RANKS) ? ranks : 0);
  const bool needs_bytes =
      spec.count < min_count ||
      (algorithm_.has_flag(COLLSIM_COUNT_MULTIPLE_OF_RANKS) && spec.count % ranks != 0) ||
      (algorithm_.has_flag(COLLSIM_EQUAL_TYPES) && !spec.other_type.is_null()) ||
      (algorithm_.has_flag(COLLSIM_CONTIGUOUS_TYPES) && spec.type.size() == Bytes{0}) ||
      (has_block_types(call.collective) && !allows_gaps_);
  if (needs_bytes && !is_reduction(call.collective)) return;
  if (spec.in_place && algorithm_.has_flag(COLLSIM_NOT_IN_PLACE)) return;
  checked_call_ = calls->call_of(comm_.rank());
}

Datatype CallArguments::adapt_type(const Datatype& type) {
  if (type.is_null() || allows_gaps_ || is_contiguous(type)) return type;
  for (const auto& [original, dense] : dense_types_) {
    if (original.is(type)) return dense;
  }
  return dense_types_.emplace_back(type, make_opaque_type(type.size())).second;
}

Slice CallArguments::copy_to_scratch(const Slice& slice) const {
  const Slice scratch = comm_.scratch(slice);
  comm_.copy(slice, scratch);
  return scratch;
}

template <class Value>
Value* CallArguments::store_array(const std::vector<Value>& values) {
  const std::span bytes = std::as_bytes(std::span{values});
  const Address address = storage_.map_array(std::ssize(bytes));
  std::ranges::copy(bytes, to_pointer(address));
  return reinterpret_cast<Value*>(to_pointer(address));
}

int* CallArguments::store_integers(std::span<const Count> values) {
  for (const Count value : values) {
    if (std::in_range<int>(value)) continue;
    throw UnsupportedCall{fmt::format("{} takes counts and displacements as int, and one is {}",
                                      algorithm_.name, value)};
  }
  return store_array(std::vector<int>(values.begin(), values.end()));
}

void CallArguments::describe_reduction(const Invocation& call) {
  Operands operands{call};
  const std::optional<Primitive> primitive = comm_.endpoint().context().primitive;
  Datatype type = primitive ? Datatype{*primitive} : make_opaque_type(Bytes{operands.input.unit});
  type = adapt_type(checked_call_ ? checked_call_->receive.type : type);
  handles_.set_reduced_type(type);

  const bool has_no_result = call.collective == Collective::exscan && comm_.rank() == 0;
  const bool is_root = call.collective != Collective::reduce || comm_.rank() == operands.root;
  bool is_in_place = checked_call_
                         ? checked_call_->in_place
                         : is_root && !operands.input.empty() && operands.input == operands.output;
  if (is_in_place && algorithm_.has_flag(COLLSIM_NOT_IN_PLACE)) {
    operands.input = copy_to_scratch(operands.input);
    is_in_place = false;
  }
  if (is_in_place && is_reduce_scatter(call.collective))
    staged_results_.emplace_back(operands.input.first(operands.output.length), operands.output);
  if (is_in_place) {
    operands.output = operands.input;
  } else if (has_no_result) {
    operands.output = comm_.scratch(operands.input);
  }

  const auto map_vector = [&](const Slice& slice, std::string_view name) {
    const TypedBuffer layout{0, slice.length, type};
    return to_pointer(storage_.map_argument(slice, {&layout, 1}, name, name == send_buffer_name));
  };
  arguments_.op = handles_.get_call_op();
  arguments_.send.buffer =
      is_in_place ? MPI_IN_PLACE : map_vector(operands.input, send_buffer_name);
  if (is_root) arguments_.receive.buffer = map_vector(operands.output, receive_buffer_name);
  arguments_.receive.type = handles_.add_call_type(type);
  const Blocks* blocks = operands.input_blocks;
  arguments_.receive.count = blocks != nullptr ? (*blocks)[0].length : operands.input.length;
  if (call.collective != Collective::reduce_scatter) return;
  std::vector<Count> counts(comm_.size());
  for (Rank rank = 0; rank < comm_.size(); ++rank) counts[rank] = (*blocks)[rank].length;
  arguments_.receive.counts = store_integers(counts);
}

void CallArguments::describe_movement(const Invocation& call) {
  const Operands operands{call};
  Side send{operands.input, operands.input_blocks};
  Side receive{operands.output, operands.output_blocks};
  if (call.collective == Collective::bcast) {
    describe_side(receive, Direction::receive);
    return;
  }

  const bool scatters = is_scatter(call.collective);
  Side& all_blocks = scatters ? send : receive;
  Side& own_block = scatters ? receive : send;
  all_blocks.is_significant = !has_root(call.collective) || comm_.rank() == operands.root;
  bool is_in_place = checked_call_ ? checked_call_->in_place
                                   : all_blocks.is_significant && !own_block.slice.empty() &&
                                         own_block.slice == (*all_blocks.blocks)[comm_.rank()];
  if (is_in_place && algorithm_.has_flag(COLLSIM_NOT_IN_PLACE)) {
    own_block.slice = scatters ? comm_.scratch(own_block.slice) : copy_to_scratch(own_block.slice);
    is_in_place = false;
  }
  own_block.is_significant = !is_in_place;
  describe_side(send, Direction::send);
  describe_side(receive, Direction::receive);
  if (is_in_place) (scatters ? arguments_.receive : arguments_.send).buffer = MPI_IN_PLACE;

  if (!algorithm_.has_flag(COLLSIM_EQUAL_TYPES) || send.is_significant == receive.is_significant)
    return;
  const collsim_buffer_arguments& given =
      send.is_significant ? arguments_.send : arguments_.receive;
  collsim_buffer_arguments& ignored = send.is_significant ? arguments_.receive : arguments_.send;
  void* const ignored_buffer = ignored.buffer;
  ignored = given;
  ignored.buffer = ignored_buffer;
}

void CallArguments::describe_neighborhood(const Invocation& call) {
  const Operands operands{call};
  const VirtualTopology& topology = *operands.topology;
  max_block_count_ = topology.get_max_degree();
  Communicator& communicator = handles_.get_comm(arguments_.comm);
  communicator.has_call_graph = topology.get_kind() != VirtualTopology::Kind::cartesian;
  if (!communicator.has_call_graph)
    communicator.grid = std::make_shared<ProcessGrid>(topology.get_grid());

  for (const Direction direction : {Direction::send, Direction::receive}) {
    Side side = direction == Direction::send ? Side{operands.input, operands.input_blocks}
                                             : Side{operands.output, operands.output_blocks};
    if (!has_counts(call.collective)) side.block_length = operands.block_length;
    if (side.blocks != nullptr) {
      side.neighbors = list_neighbors(topology, comm_.rank(), direction);
      stage_neighbor_blocks(side, direction);
    } else if (side.slice.empty()) {
      // A rank without destinations contributes nothing, but it still passes a block.
      const Count length = checked_call_
                               ? checked_call_->send.count * checked_call_->send.type.size().value
                               : operands.block_length;
      if (length > 0) side.slice = comm_.scratch({}, length);
    }
    describe_side(side, direction);
  }
}

// The invocation leaves out the blocks of MPI_PROC_NULL. Real storage cannot map around the gaps.
void CallArguments::stage_neighbor_blocks(Side& side, Direction direction) {
  const Count length = side.block_length.value_or(0);
  const Count total_length = length * std::ssize(side.neighbors);
  if (!comm_.endpoint().has_real_payload() || total_length <= side.slice.length) return;
  side.slice = comm_.scratch({}, total_length);
  for (int index = 0; index < side.blocks->count(); ++index) {
    const Slice block = (*side.blocks)[index];
    const Slice staged = side.slice.part(index * length, block.length);
    if (direction == Direction::send) {
      comm_.copy(block, staged);
    } else {
      staged_results_.emplace_back(staged, block);
    }
  }
}

// Counting in bytes must not make the function's own sums of counts overflow an int.
void CallArguments::widen_elements(Shape& shape) {
  const bool needs_exact_count =
      algorithm_.has_flag(COLLSIM_LARGE_COUNTS | COLLSIM_COUNT_AT_LEAST_RANKS |
                          COLLSIM_COUNT_MULTIPLE_OF_RANKS) ||
      algorithm_.get_bound(COLLSIM_MIN_COUNT(1)) > 1;
  if (has_counts(algorithm_.collective) || needs_exact_count) return;
  Count element_size = 1;
  while (!std::in_range<int>(shape.count / element_size * max_block_count_)) {
    element_size = shape.count % (2 * element_size) == 0 ? 2 * element_size : shape.count;
  }
  if (element_size == 1) return;
  if (wide_type_.is_null()) wide_type_ = make_opaque_type(Bytes{element_size});
  shape = {shape.count / element_size, wide_type_};
}

std::vector<TypedBuffer> CallArguments::describe_lists(const Shape& shape,
                                                       collsim_buffer_arguments& arguments) {
  arguments.counts = store_integers(shape.counts);
  arguments.displacements = algorithm_.collective == Collective::neighbor_alltoallw
                                ? reinterpret_cast<int*>(store_array(
                                      std::vector<MPI_Aint>{std::from_range, shape.displacements}))
                                : store_integers(shape.displacements);
  std::vector<MPI_Datatype> types(shape.counts.size());
  std::vector<TypedBuffer> layout(shape.counts.size());
  for (std::size_t index = 0; index < layout.size(); ++index) {
    const Datatype& type = shape.types.empty() ? shape.type : shape.types[index];
    const Count unit = shape.types.empty() ? type.extent().value : 1;
    layout[index] = {shape.displacements[index] * unit, shape.counts[index], type};
    types[index] = handles_.add_call_type(type);
  }
  if (has_block_types(algorithm_.collective)) arguments.types = store_array(types);
  return layout;
}

std::vector<TypedBuffer> CallArguments::describe_equal_blocks(
    const Side& side, const Shape& shape, collsim_buffer_arguments& arguments) const {
  if (!std::in_range<int>(shape.count) && !algorithm_.has_flag(COLLSIM_LARGE_COUNTS)) {
    throw UnsupportedCall{
        fmt::format("{} takes counts as int, and one is {}", algorithm_.name, shape.count)};
  }
  arguments.count = shape.count;
  const int block_count = side.blocks != nullptr ? side.blocks->count() : 1;
  const TypedBuffer whole{0, shape.count * block_count, shape.type};
  if (!std::ranges::contains(side.neighbors, nobody)) return {whole};
  std::vector<TypedBuffer> layout(block_count);
  for (int index = 0; index < block_count; ++index)
    layout[index] = whole.get_part(index * shape.count, shape.count);
  return layout;
}

void CallArguments::describe_side(const Side& side, Direction direction) {
  if (!side.is_significant) return;
  const bool is_send = direction == Direction::send;
  const bool has_lists = side.blocks != nullptr && has_counts(algorithm_.collective);
  Shape shape{side.block_length.value_or(side.slice.length), Datatype{Primitive::byte}};
  if (side.blocks != nullptr && !is_neighborhood(algorithm_.collective))
    shape.count = (*side.blocks)[0].length;
  std::vector<Count> counts;
  std::vector<Count> displacements;
  if (checked_call_) {
    shape = is_send ? checked_call_->send : checked_call_->receive;
    shape.type = adapt_type(shape.type);
  } else if (has_lists) {
    counts.resize(side.blocks->count());
    displacements.resize(side.blocks->count());
    for (int index = 0; index < side.blocks->count(); ++index) {
      counts[index] = (*side.blocks)[index].length;
      displacements[index] = side.blocks->start(index);
    }
    shape.counts = counts;
    shape.displacements = displacements;
  }

  if (!checked_call_) widen_elements(shape);

  collsim_buffer_arguments& arguments = is_send ? arguments_.send : arguments_.receive;
  arguments.type = handles_.add_call_type(shape.type);
  std::vector<TypedBuffer> layout =
      has_lists ? describe_lists(shape, arguments) : describe_equal_blocks(side, shape, arguments);
  for (std::size_t index = 0; index < side.neighbors.size(); ++index) {
    if (side.neighbors[index] == nobody) layout[index].count = 0;
  }
  arguments.buffer = to_pointer(storage_.map_argument(
      side.slice, layout, is_send ? send_buffer_name : receive_buffer_name, is_send));
}

}  // namespace collsim::importers

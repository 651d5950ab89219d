#include "collsim/importers/c/element_tracker.hpp"

#include <cstring>
#include <ranges>

#include <fmt/format.h>

#include "collsim/support/mix.hpp"

namespace collsim::importers {
namespace {

constexpr std::size_t max_recent_loads = 16;
constexpr Count max_checked_loads = 16384;

/// Unlike small integers and unlike the tokens just before it. As a float it is near 1.
std::string make_token(Count serial_number, Count size) {
  constexpr std::uint64_t min_byte = 0x90;
  constexpr std::uint64_t byte_count = 0x60;
  std::string token(size, '\x3f');
  for (Count i = 0; i < std::max<Count>(size - 1, 1); ++i) {
    token[i] =
        static_cast<char>(min_byte + (i == 0 ? serial_number : mix(serial_number, i)) % byte_count);
  }
  return token;
}

const std::byte* to_bytes(const std::string& text) {
  return reinterpret_cast<const std::byte*>(text.data());
}

}  // namespace

void ElementTracker::on_load(ByteRange range) {
  // A store that is not read back stays pending: a struct assignment reports its store first.
  if (range.overlaps(pending_store_)) classify_store();
  if (!storage_.check_access(range, AccessKind::read)) return;
  if (++load_count_ > max_checked_loads && storage_.is_checking()) {
    throw UnsupportedCall{
        fmt::format("{} loads more than {} elements one by one, which is more "
                    "than verify follows",
                    to_string(call_stack_.get_location()), max_checked_loads)};
  }
  if (loads_.size() == max_recent_loads) {
    check_load_used(loads_.front());
    storage_.release_data(loads_.front().data);
    loads_.erase(loads_.begin());
  }
  Load load{storage_.read_element(range), make_token(load_count_, range.length),
            call_stack_.get_location()};
  if (const HostData* host_data = load.data.host_data.get()) {
    for (const ByteRange& part : host_data->ranges) {
      std::memcpy(&load.token[part.begin], to_pointer(range.begin + part.begin), part.length);
    }
  }
  std::memcpy(to_pointer(range.begin), load.token.data(), range.length);
  loads_.push_back(std::move(load));
}

void ElementTracker::on_store(ByteRange range) {
  resolve_store();
  storage_.check_access(range, AccessKind::write);
  pending_store_ = range;
  pending_store_location_ = call_stack_.get_location();
}

void ElementTracker::classify_store() {
  const ByteRange range = std::exchange(pending_store_, {});
  const std::string_view value{reinterpret_cast<const char*>(to_pointer(range.begin)),
                               static_cast<std::size_t>(range.length)};
  call_stack_.override_location(pending_store_location_);
  if (loads_.empty() || (!store_copy(range, value) && !store_reduction(range, value))) {
    storage_.on_host_write(range);
  }
  call_stack_.override_location({});
}

bool ElementTracker::store_copy(ByteRange range, std::string_view value) {
  const auto load = std::ranges::find(loads_, value, &Load::token);
  if (load == loads_.end()) return false;
  load->is_used = true;
  storage_.write_element(load->data, range, true);
  return true;
}

bool ElementTracker::store_reduction(ByteRange range, std::string_view value) {
  if (!context_.op || !context_.primitive) return false;
  const Datatype type{*context_.primitive};
  if (type.size().value != range.length) return false;
  const Reducer reducer{Op{*context_.op}, type};
  std::string result(value.size(), '\0');
  const auto is_operand = [&](const Load& load) {
    return !load.is_used && load.token.size() == value.size();
  };
  for (auto left = loads_.begin(); left != loads_.end(); ++left) {
    for (auto right = std::next(left); is_operand(*left) && right != loads_.end(); ++right) {
      if (!is_operand(*right)) continue;
      reducer(to_bytes(left->token), to_bytes(right->token),
              reinterpret_cast<std::byte*>(result.data()), 1);
      if (result != value) continue;
      storage_.reduce_elements(left->data, right->data);
      storage_.write_element(right->data, range, false);
      left->is_used = right->is_used = true;
      right->token.clear();
      return true;
    }
  }
  return false;
}

void ElementTracker::check_load_used(const Load& load) const {
  if (load.is_used || !storage_.is_checking()) return;
  throw Fault{FaultKind::misuse,
              "it loads an element of the call's data, and stores neither a copy of it nor its sum "
              "or product with another by the call's op; use MPI_Reduce_local",
              load.where};
}

void ElementTracker::check_loads_used() const {
  for (const Load& load : loads_) check_load_used(load);
}

}  // namespace collsim::importers

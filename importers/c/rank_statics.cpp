#include "collsim/importers/c/rank_statics.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace collsim::importers {
namespace {

// A parameter's variable may be narrower than its value.
static_assert(std::endian::native == std::endian::little);

RankStatics* active_statics = nullptr;

}  // namespace

void RankStatics::swap_variables() {
  std::swap_ranges(swapped_bytes_.begin(), swapped_bytes_.end(), to_pointer(image_.writable.begin));
}

void RankStatics::activate() {
  if (shares_process_) {
    if (active_statics != nullptr) active_statics->deactivate();
    active_statics = this;
  }
  for (std::size_t i = 0; i < bindings_.size(); ++i) {
    std::memcpy(&initial_values_[i], bindings_[i].variable, bindings_[i].size);
  }
  swap_variables();
  for (std::size_t i = 0; i < bindings_.size(); ++i) {
    std::memcpy(bindings_[i].variable, &values_[i], bindings_[i].size);
  }
}

void RankStatics::deactivate() {
  if (active_statics != this) return;
  active_statics = nullptr;
  swap_variables();
  for (std::size_t i = 0; i < bindings_.size(); ++i) {
    std::memcpy(bindings_[i].variable, &initial_values_[i], bindings_[i].size);
  }
}

void RankStatics::make_private_copy() {
  if (has_private_copy()) return;
  swapped_bytes_.assign(to_pointer(image_.writable.begin), to_pointer(image_.writable.get_end()));
}

}  // namespace collsim::importers

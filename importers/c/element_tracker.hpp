#pragma once

#include <string>
#include <vector>

#include "collsim/core/op/reducer.hpp"
#include "collsim/importers/c/symbolic_storage.hpp"

namespace collsim::importers {

/// Follows the algorithm's own loads and stores, such as `to[i] = from[i]` and `sum[i] += part[i]`.
///
/// A load of payload reads a token that is written just before it. A store of a token is a copy,
/// and a store of the call's op applied to two tokens is a reduction. Any other use of a token is a
/// fault, since the steps would depend on the data.
class ElementTracker {
 public:
  ElementTracker(SymbolicStorage& storage, CallStack& call_stack, const CallContext& context)
      : storage_{storage}, call_stack_{call_stack}, context_{context} {}

  /// These are called before the access.
  void on_load(ByteRange range);
  void on_store(ByteRange range);
  /// Classifies the last store. Call it before anything else uses the storage.
  void resolve_store() {
    if (has_pending_store()) classify_store();
  }
  bool has_pending_store() const { return pending_store_.length > 0; }
  /// Throws a Fault if a loaded value was never stored.
  void check_loads_used() const;

 private:
  struct Load {
    PackedData data;
    std::string token;
    Location where;
    bool is_used = false;
  };

  void classify_store();
  bool store_copy(ByteRange range, std::string_view value);
  bool store_reduction(ByteRange range, std::string_view value);
  void check_load_used(const Load& load) const;

  SymbolicStorage& storage_;
  CallStack& call_stack_;
  const CallContext& context_;
  std::vector<Load> loads_;  ///< The most recent ones, oldest first.
  Count load_count_ = 0;
  ByteRange pending_store_;
  Location pending_store_location_;
};

}  // namespace collsim::importers

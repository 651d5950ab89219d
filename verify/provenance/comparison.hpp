#pragma once

#include <optional>
#include <span>
#include <vector>

#include <tsl/robin_map.h>

#include "collsim/support/mix.hpp"
#include "collsim/verify/provenance/ropes.hpp"
#include "collsim/verify/reference/definition.hpp"

namespace collsim::verify {

/// The first place where a result is not as defined.
struct Difference {
  Count position = 0;      ///< In bytes.
  ResultSegment expected;  ///< From that position on.
  Content actual;          ///< A plain value, from that position on.
};

/// Compares results with their definition. A rope that has passed at some position is not opened
/// again, so ranks that share their data share the work too.
class Comparison {
 public:
  Comparison(Terms& terms, const Ropes& ropes) : terms_{terms}, ropes_{ropes} {}

  void expect(std::span<const ResultSegment> segments);
  std::optional<Difference> compare(std::span<const Content> pieces);

  /// A hash of which tree is at which position in the result that last passed.
  std::uint64_t trees() const { return trees_; }

 private:
  struct Placed {
    Count position;
    std::uint32_t rope;

    bool operator==(const Placed&) const = default;
  };
  struct Hash {
    std::size_t operator()(const Placed& placed) const { return mix(placed.position, placed.rope); }
  };
  /// A content to compare or, once its parts have been, a whole rope to remember.
  struct Work {
    Count position;
    Content content;
    std::optional<std::uint64_t> trees_before;
  };

  void open_rope(const Work& work);
  std::optional<Difference> compare_value(Count position, Content value);

  Terms& terms_;
  const Ropes& ropes_;
  std::vector<ResultSegment> segments_;
  std::vector<Count> starts_;
  std::uint64_t trees_ = 0;
  tsl::robin_map<Placed, std::uint64_t, Hash> passed_;
  std::vector<Work> pending_;
};

}  // namespace collsim::verify

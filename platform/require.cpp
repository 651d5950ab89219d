#include "collsim/platform/require.hpp"

#include <fmt/format.h>

#include "collsim/platform/topology/shape.hpp"

namespace collsim::platform {

void require(bool condition, const std::string& key, std::string_view problem) {
  if (!condition) throw KeyError{key, std::string{problem}};
}

void require_count(int count, const std::string& key) {
  if (count < 1) throw KeyError{key, fmt::format("must be at least 1, not {}", count)};
}

double require_counts(std::span<const int> counts, std::string_view key) {
  double product = 1;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    require_count(counts[i], fmt::format("{}/{}", key, i));
    product *= counts[i];
  }
  return product;
}

void require_size(double host_count, double cable_count, const std::string& key) {
  constexpr double max_cables = 1 << 27;
  if (host_count > max_hosts) {
    throw KeyError{key, fmt::format("makes {:.0f} hosts; the limit is {}", host_count, max_hosts)};
  }
  if (cable_count > max_cables) {
    throw KeyError{key,
                   fmt::format("makes {:.0f} cables; the limit is {}", cable_count, max_cables)};
  }
}

void require_rate(BytesPerSecond rate, const std::string& key) {
  require(rate.value >= 1 && rate.value <= 1e21, key,
          "must be a rate from 1 B/s to 1e21 B/s, such as \"100Gbps\"");
}

void require_time(Seconds time, const std::string& key) {
  require(time.value >= 0 && time.value <= 1e6, key,
          "must be a time from 0 to 1e6 s, such as \"500ns\"");
}

}  // namespace collsim::platform

#include "collsim/verify/campaign/subjects.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "collsim/support/spelling.hpp"
#include "collsim/support/text.hpp"

namespace collsim::verify {
namespace {

std::vector<const Algorithm*> matching(std::string_view pattern) {
  const auto [collective, name] = cut(pattern, '/');
  std::vector<const Algorithm*> found = all_algorithms();
  std::erase_if(found, [expected = parse_collective(collective)](const Algorithm* algorithm) {
    return algorithm->collective != expected;
  });
  if (name.empty() || name == "all") return found;

  std::set<std::string_view> distinct;
  for (const Algorithm* algorithm : found) distinct.insert(algorithm->name);
  const std::vector<std::string_view> names{distinct.begin(), distinct.end()};
  const std::string_view spelt =
      names[index_of_name(fmt::format("{} algorithm", collective), name, names)];
  std::erase_if(found, [&](const Algorithm* algorithm) { return algorithm->name != spelt; });
  return found;
}

}  // namespace

std::vector<const Algorithm*> algorithms_matching(std::span<const std::string> patterns) {
  std::set<const Algorithm*> named;
  std::vector<const Algorithm*> ordered = all_algorithms();
  for (const std::string& pattern : patterns) named.insert_range(matching(pattern));
  if (!patterns.empty())
    std::erase_if(ordered, [&](const Algorithm* algorithm) { return !named.contains(algorithm); });
  return ordered;
}

}  // namespace collsim::verify

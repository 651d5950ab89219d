#include "collsim/support/spelling.hpp"

#include <array>

#include <gmock/gmock.h>

namespace collsim {
namespace {

constexpr std::array<std::string_view, 2> names{"ring", "binomial"};

TEST(Spelling, AThirdOfAWordMayBeWrong) {
  EXPECT_EQ(suggest("RNG", names), "did you mean \"ring\"?");
  EXPECT_EQ(suggest("ringxyz", names), "did you mean \"ring\"?");
  EXPECT_EQ(suggest("ringwxyz", names), "choose from ring, binomial");
}

TEST(Spelling, AVeryLongWordGetsTheChoices) {
  EXPECT_EQ(suggest("ring" + std::string(1 << 20, 'g'), names), "choose from ring, binomial");
}

}  // namespace
}  // namespace collsim

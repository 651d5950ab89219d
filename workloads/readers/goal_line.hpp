#pragma once

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>

#include "collsim/support/mix.hpp"
#include "collsim/workloads/line_reader.hpp"

namespace collsim::workloads {

/// The rest of a reader's line, scanned for GOAL's tokens. A file has millions of lines, so each
/// character is visited once, and the control character that follows the line ends every scan.
class GoalLine {
 public:
  struct Label {
    std::string_view text;
    /// A fingerprint. Labels that differ only in their largest number have keys that differ as
    /// those numbers do.
    std::uint64_t key = 0;
  };

  explicit GoalLine(const LineReader& reader)
      : reader_{reader},
        cursor_{reader.get_rest().data()},
        end_{cursor_ + reader.get_rest().size()} {}

  /// False at the end of the line, and at a comment.
  [[gnu::always_inline]] bool has_token() const {
    return cursor_ != end_ && (cursor_[0] != '/' || (cursor_[1] != '/' && cursor_[1] != '*'));
  }

  [[gnu::always_inline]] bool accept_character(char expected) {
    if (*cursor_ != expected) return false;
    skip_blanks(cursor_ + 1);
    return true;
  }

  [[gnu::always_inline]] bool accept_word(std::string_view word) {
    if (end_ - cursor_ < std::ssize(word) || std::memcmp(cursor_, word.data(), word.size()) != 0 ||
        is_word_character(cursor_[word.size()])) {
      return false;
    }
    skip_blanks(cursor_ + word.size());
    return true;
  }

  [[gnu::always_inline]] void expect_word(std::string_view word) {
    if (!accept_word(word)) fail_for_next_word('"' + std::string{word} + '"');
  }

  [[gnu::always_inline]] Label read_label() {
    constexpr std::uint64_t multiplier = 0x9e3779b97f4a7c15;
    constexpr int number_marker = 256;  // No character has this value.
    const char* position = cursor_;
    std::uint64_t hash = 0;
    std::uint64_t largest = 0;
    while (is_word_character(*position) && *position != ':') {
      const char* const start = position;
      const std::uint64_t number = scan_digits(position);
      if (position == start) {
        hash = (hash + static_cast<unsigned char>(*position++)) * multiplier;
        continue;
      }
      // A number with leading zeros is another label.
      hash = (hash + (*start == '0' ? position - start : 1) + number_marker) * multiplier;
      if (largest > 0) hash = mix(hash, 2 * std::min(number, largest) + (number > largest ? 1 : 0));
      largest = std::max(number, largest);
    }
    if (position == cursor_) fail_for_next_word("a label");
    const Label label{{cursor_, position}, (hash ^ hash >> 32) * multiplier + largest};
    skip_blanks(position);
    return label;
  }

  /// The number must be followed by `suffix`, unless that is 0.
  [[gnu::always_inline]] Count read_integer(std::string_view name, Count minimum, Count maximum,
                                            char suffix = 0) {
    const char* position = cursor_;
    const auto value = static_cast<Count>(scan_digits(position));
    const bool has_digits = position != cursor_;
    const bool has_suffix = suffix != 0 && *position == suffix;
    if (has_suffix) ++position;
    if (!has_digits || value > maximum || has_suffix != (suffix != 0) ||
        is_word_character(*position)) [[unlikely]] {
      return read_irregular_integer(name, minimum, maximum, suffix);
    }
    skip_blanks(position);
    return value;
  }

  /// Continues at a token that was read earlier.
  void rewind_to(const Label& label) { cursor_ = label.text.data(); }

  [[noreturn]] void fail_for_next_word(std::string_view expected) const {
    if (cursor_ == end_) reader_.fail_for_missing(expected);
    reader_.fail_for_word(peek_word(), expected);
  }

 private:
  static bool is_word_character(char character) {
    return static_cast<unsigned char>(character) > ' ';
  }

  /// At most 18 digits, which cannot overflow.
  [[gnu::always_inline]] static std::uint64_t scan_digits(const char*& position) {
    constexpr int max_digit_count = 18;
    std::uint64_t value = 0;
    for (int i = 0; i < max_digit_count && *position >= '0' && *position <= '9'; ++i) {
      value = value * 10 + (*position++ - '0');
    }
    return value;
  }

  [[gnu::always_inline]] void skip_blanks(const char* position) {
    while (LineReader::is_blank(*position)) ++position;
    cursor_ = position;
  }

  std::string_view peek_word() const {
    return {cursor_, std::find_if(cursor_, end_, LineReader::is_blank)};
  }

  /// A negative or very long number, or an error.
  Count read_irregular_integer(std::string_view name, Count minimum, Count maximum, char suffix) {
    std::string_view word = peek_word();
    if (word.empty() || (suffix != 0 && !word.ends_with(suffix)))
      fail_for_next_word(suffix != 0 ? std::string{name} + " such as 8" + suffix
                                     : std::string{name});
    skip_blanks(cursor_ + word.size());
    word.remove_suffix(suffix != 0 ? 1 : 0);
    return reader_.parse_integer(word, name, minimum, maximum);
  }

  const LineReader& reader_;
  const char* cursor_;
  const char* end_;
};

}  // namespace collsim::workloads

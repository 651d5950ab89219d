#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "collsim/support/units.hpp"

namespace collsim::workloads {

/// Reads a text file line by line and word by word, through a small buffer. It holds no file
/// descriptor between reads, since a trace may have more files than a process may open.
/// Every failure is an InputError that starts with `path:line:`.
class LineReader {
 public:
  /// For a reader of each rank, and for one reader of a long file.
  static constexpr std::size_t small_chunk_size = 16384;
  static constexpr std::size_t large_chunk_size = 131072;

  explicit LineReader(std::string path, std::size_t chunk_size = small_chunk_size)
      : path_{std::move(path)}, chunk_size_{chunk_size} {}

  /// Moves to the next line that is neither blank nor a `#` comment. False at the end of the file.
  bool read_line();
  /// Continues at a line whose `get_line_offset` and `get_line_number` were noted earlier.
  void seek_line(std::uint64_t offset, std::uint32_t line_number);

  const std::string& get_path() const { return path_; }
  std::uint32_t get_line_number() const { return line_number_; }
  std::uint64_t get_line_offset() const { return buffer_offset_ + line_start_; }

  /// What is left of the line, without leading blanks. A newline or a zero byte follows it.
  std::string_view get_rest() const { return {buffer_.data() + cursor_, line_end_ - cursor_}; }
  bool has_word() const { return cursor_ < line_end_; }
  void skip_characters(std::size_t count) {
    cursor_ += count;
    while (cursor_ < line_end_ && is_blank(buffer_[cursor_])) ++cursor_;
  }

  /// `name` says in an error what was expected.
  std::string_view read_word(std::string_view name) {
    if (!has_word()) fail_for_missing(name);
    std::size_t end = cursor_;
    while (end < line_end_ && !is_blank(buffer_[end])) ++end;
    const std::string_view word{buffer_.data() + cursor_, end - cursor_};
    skip_characters(word.size());
    return word;
  }
  Count parse_integer(std::string_view word, std::string_view name, Count minimum,
                      Count maximum) const {
    Count value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error != std::errc{} || end != word.data() + word.size() || value < minimum ||
        value > maximum) {
      fail_for_integer(word, name, minimum, maximum);
    }
    return value;
  }
  Count read_integer(std::string_view name, Count minimum, Count maximum) {
    return parse_integer(read_word(name), name, minimum, maximum);
  }
  int read_int(std::string_view name, int minimum, int maximum) {
    return static_cast<int>(read_integer(name, minimum, maximum));
  }
  /// A number from zero to `maximum`, such as `5e4`.
  double read_real(std::string_view name, double maximum);
  void expect_line_end() const {
    if (has_word()) fail_for_extra_text();
  }

  [[noreturn]] void fail(std::string_view problem) const;
  /// For a word that is none of those that `expected` lists.
  [[noreturn]] void fail_for_word(std::string_view word, std::string_view expected) const;
  [[noreturn]] void fail_for_missing(std::string_view name) const;

  static bool is_blank(char character) {
    return character == ' ' || character == '\t' || character == '\r';
  }

 private:
  bool fill_buffer();
  [[noreturn]] void fail_for_extra_text() const;
  [[noreturn]] void fail_for_integer(std::string_view word, std::string_view name, Count minimum,
                                     Count maximum) const;

  std::string path_;
  std::size_t chunk_size_;
  std::string buffer_;
  std::uint64_t buffer_offset_ = 0;  ///< Of its first byte in the file.
  std::size_t line_start_ = 0;
  std::size_t cursor_ = 0;
  std::size_t line_end_ = 0;
  std::size_t next_line_start_ = 0;
  std::uint32_t line_number_ = 0;
};

}  // namespace collsim::workloads

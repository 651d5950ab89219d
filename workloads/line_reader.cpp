#include "collsim/workloads/line_reader.hpp"

#include <algorithm>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>

#include "collsim/support/descriptor.hpp"
#include "collsim/support/error.hpp"

namespace collsim::workloads {
namespace {

constexpr std::size_t max_line_length = std::size_t{1} << 26;

}  // namespace

/// Drops the lines that were read, and appends a chunk. False at the end of the file.
bool LineReader::fill_buffer() {
  buffer_.erase(0, next_line_start_);
  buffer_offset_ += std::exchange(next_line_start_, 0);
  if (buffer_.size() > max_line_length) fail("the next line exceeds the limit of 64 MiB");

  // O_NONBLOCK keeps the opening of a pipe from blocking; pread then refuses it.
  const Descriptor file{::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  const std::size_t kept_size = buffer_.size();
  const auto offset = static_cast<off_t>(buffer_offset_ + kept_size);
  ssize_t size = -1;
  buffer_.resize_and_overwrite(kept_size + chunk_size_, [&](char* data, std::size_t /*capacity*/) {
    if (file.is_open()) size = ::pread(file.get(), data + kept_size, chunk_size_, offset);
    return kept_size + std::max<ssize_t>(size, 0);
  });
  if (size < 0) {
    throw InputError{
        fmt::format("cannot read {}: {}", path_, std::generic_category().message(errno))};
  }
  const std::string_view text = std::string_view{buffer_}.substr(kept_size);
  if (const std::size_t index = text.find('\0'); index != std::string_view::npos) {
    throw InputError{
        fmt::format("{}: byte {} is zero; a trace of this format is uncompressed "
                    "ASCII or UTF-8 text",
                    path_, static_cast<std::size_t>(offset) + index)};
  }
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (offset == 0 && text.starts_with(byte_order_mark)) next_line_start_ = byte_order_mark.size();
  return size > 0;
}

bool LineReader::read_line() {
  while (true) {
    std::size_t end = buffer_.find('\n', next_line_start_);
    while (end == std::string::npos) {
      const std::size_t searched_length = buffer_.size() - next_line_start_;
      if (fill_buffer()) {
        end = buffer_.find('\n', searched_length);
      } else if (buffer_.empty()) {
        cursor_ = line_start_ = line_end_ = 0;
        return false;
      } else {
        end = buffer_.size();
      }
    }
    cursor_ = line_start_ = next_line_start_;
    line_end_ = end;
    next_line_start_ = std::min(end + 1, buffer_.size());
    ++line_number_;
    skip_characters(0);
    if (has_word() && buffer_[cursor_] != '#') return true;
  }
}

void LineReader::seek_line(std::uint64_t offset, std::uint32_t line_number) {
  if (offset < buffer_offset_ || offset > buffer_offset_ + buffer_.size()) {
    buffer_.clear();
    buffer_offset_ = offset;
  }
  next_line_start_ = offset - buffer_offset_;
  line_number_ = line_number - 1;
}

double LineReader::read_real(std::string_view name, double maximum) {
  const std::string_view word = read_word(name);
  double value = -1;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  const bool is_in_range = value >= 0 && value <= maximum;
  if (error != std::errc{} || end != word.data() + word.size() || !is_in_range) {
    fail_for_word(word, fmt::format("{} from 0 to {:g}", name, maximum));
  }
  return value;
}

void LineReader::fail(std::string_view problem) const {
  throw InputError{fmt::format("{}:{}: {}", path_, std::max(line_number_, 1U), problem)};
}

void LineReader::fail_for_word(std::string_view word, std::string_view expected) const {
  constexpr std::size_t max_shown_length = 60;
  fail(fmt::format("expected {}, not \"{}\"", expected, word.substr(0, max_shown_length)));
}

void LineReader::fail_for_missing(std::string_view name) const {
  fail(fmt::format("the line ends before {}", name));
}

void LineReader::fail_for_extra_text() const { fail_for_word(get_rest(), "the end of the line"); }

void LineReader::fail_for_integer(std::string_view word, std::string_view name, Count minimum,
                                  Count maximum) const {
  fail_for_word(word, minimum == maximum ? fmt::format("{} {}", name, minimum)
                                         : fmt::format("{} from {} to {}", name, minimum, maximum));
}

}  // namespace collsim::workloads

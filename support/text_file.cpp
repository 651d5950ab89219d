#include "collsim/support/text_file.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "collsim/support/descriptor.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/unit_text.hpp"

namespace collsim {
namespace {

std::string read_bytes(const std::string& path, Bytes limit) {
  const Descriptor file{path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  const auto check_size = [&](Count size) {
    if (size <= limit.value) return;
    throw InputError{fmt::format("{}: larger than the limit of {}", path, format_size(limit))};
  };
  if (struct stat status{}; file.is_open() && fstat(file.get(), &status) == 0)
    check_size(status.st_size);
  std::string bytes;
  std::array<char, 1 << 16> chunk;
  while (file.is_open()) {
    const ssize_t got = read(file.get(), chunk.data(), chunk.size());
    if (got == 0) return bytes;
    if (got < 0) break;
    bytes.append(chunk.data(), got);
    check_size(std::ssize(bytes));  // A pipe does not tell its size beforehand.
  }
  throw InputError{fmt::format("cannot read {}: {}", path, std::strerror(errno))};
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
  std::u16string units;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const auto high = static_cast<unsigned char>(bytes[i + (big_endian ? 0 : 1)]);
    const auto low = static_cast<unsigned char>(bytes[i + (big_endian ? 1 : 0)]);
    units += static_cast<char16_t>(high << 8 | low);
  }
  return boost::locale::conv::utf_to_utf<char>(units);
}

void unify_line_ends(std::string& text) {
  if (!text.contains('\r')) return;
  boost::replace_all(text, "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
}

}  // namespace

std::string read_text_file(const std::string& path, Bytes limit) {
  std::string text = read_bytes(path, limit);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    text = from_utf16(text, text[0] == '\xFE');
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  // Only at the start, as a log that many nodes write to can have holes.
  if (text.find('\0') < 16) {
    throw InputError{fmt::format(
        "{}: this is not plain text; unpack it, or save it as UTF-8 text (a workbook as CSV)",
        path)};
  }
  unify_line_ends(text);
  return text;
}

}  // namespace collsim

#include "collsim/study/journal.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <ranges>
#include <sstream>

#include <fcntl.h>
#include <fmt/core.h>
#include <link.h>

#include "collsim/results/results_json.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/json/files.hpp"
#include "collsim/support/text_file.hpp"

namespace collsim::study {
namespace {

namespace fs = std::filesystem;

/// When the program and each library that it has loaded were last changed.
std::string build_times() {
  std::string times;
  const auto add = [](dl_phdr_info* object, std::size_t /*size*/, void* text) {
    std::error_code absent;
    const char* path = *object->dlpi_name != '\0' ? object->dlpi_name : "/proc/self/exe";
    *static_cast<std::string*>(text) +=
        std::to_string(fs::last_write_time(path, absent).time_since_epoch().count());
    return 0;
  };
  dl_iterate_phdr(add, &times);
  return times;
}

/// The header is this word, the command's digest, the build's digest and the description, which for
/// a study is its results without rows.
constexpr std::string_view journal_magic = "collsim-journal ";

std::string read_first_line(const std::string& path) {
  std::string line;
  std::getline(std::ifstream{path}, line);
  return line;
}

std::vector<std::string> read_remaining_lines(std::istream& input) {
  std::vector<std::string> lines;
  for (std::string line; std::getline(input, line);) lines.push_back(std::move(line));
  return lines;
}

}  // namespace

Journal::Journal(std::string path, std::string_view command, std::string_view description)
    : path_{std::move(path)} {
  const std::string key = fmt::format("{:016x}", digest_of(command));
  const std::string prefix = std::string{journal_magic} + key;
  header_ = fmt::format("{} {:016x} {}", prefix, digest_of(build_times()), description);
  std::erase(header_, '\n');

  const std::string alternative = fs::path{path_}.replace_extension(key + ".partial");
  const std::string existing = read_first_line(path_);
  const bool is_foreign = existing.starts_with(journal_magic) && !existing.starts_with(prefix);
  if (is_foreign || read_first_line(alternative).starts_with(prefix)) path_ = alternative;
}

std::vector<std::string> Journal::recover() {
  std::ifstream file{path_};
  std::string header;
  if (!std::getline(file, header) || header != header_) return {};
  has_recovered_ = true;
  return read_remaining_lines(file);
}

bool Journal::append(std::string_view line) {
  if (!file_.is_open()) {
    std::error_code shown_by_open;
    fs::create_directories(fs::path{path_}.parent_path(), shown_by_open);
    const int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (has_recovered_ ? 0 : O_TRUNC);
    file_ = Descriptor{open(path_.c_str(), flags, 0666)};
    if (!file_.is_open() || !(has_recovered_ || write_all(file_.get(), header_))) return false;
  }
  // The line feed comes first, to end any line that was left unfinished.
  return write_all(file_.get(), fmt::format("\n{}", line));
}

void Journal::discard() const { unlink(path_.c_str()); }

std::vector<Row> parse_journal_rows(const std::vector<std::string>& lines) {
  std::map<std::size_t, Row> rows;
  for (const std::string& line : lines) {
    try {
      Row row = parse_row(line);
      rows.emplace(row.index, std::move(row));
    } catch (const InputError&) {
      continue;  // The run was stopped, or the disk filled, in the middle of this line.
    }
  }
  return rows | std::views::values | std::views::as_rvalue | std::ranges::to<std::vector>();
}

Results read_results_or_journal(const std::string& path) {
  std::string text = read_text_file(path, max_results_size);
  if (!text.starts_with(journal_magic)) return parse_results(path, text);
  std::istringstream input{std::move(text)};
  std::string header;
  std::getline(input, header);
  Results results = parse_results(path, header.substr(std::min(header.find('{'), header.size())));
  results.rows = parse_journal_rows(read_remaining_lines(input));
  results.unfinished_points = 0;  // merge_shards counts them.
  return results;
}

std::string cached_journal_path(const std::string& scenario_path, Shard shard) {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  const bool has_cache = cache != nullptr && *cache != '\0';
  if (!has_cache && home == nullptr) return {};
  return (has_cache ? fs::path{cache} : fs::path{home} / ".cache") / "collsim" /
         fmt::format("{:016x}.{}.partial", digest_of(fs::absolute(scenario_path).string()),
                     shard.number);
}

}  // namespace collsim::study

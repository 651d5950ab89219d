#include "collsim/workloads/description.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "collsim/core/call/collective_spec.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"
#include "collsim/workloads/trace_headers.hpp"

namespace collsim::workloads {
namespace {

namespace fs = std::filesystem;

bool is_existing_file(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

bool is_existing_directory(const fs::path& path) {
  std::error_code error;
  return fs::is_directory(path, error);
}

std::vector<std::string> list_collsim_files(const fs::path& path) {
  const fs::path directory = is_existing_file(path) ? path.parent_path() : path;
  LineReader reader{directory / "rank-0.trace"};
  std::vector<std::string> files;
  const int rank_count = read_collsim_header(reader).rank_count;
  for (Rank rank = 0; rank < rank_count; ++rank) {
    files.emplace_back(directory / fmt::format("rank-{}.trace", rank));
    if (is_existing_file(files.back())) continue;
    throw InputError{
        fmt::format("{} is missing; the trace has {} ranks", files.back(), rank_count)};
  }
  return files;
}

struct ChakraFileName {
  std::string prefix;
  Rank rank = 0;
};

/// Parses `PREFIX.RANK.et`, with an optional `.gz`.
std::optional<ChakraFileName> parse_chakra_file_name(fs::path name) {
  if (name.extension() == ".gz") name = name.stem();
  if (name.extension() != ".et") return std::nullopt;
  const std::string suffix = name.stem().extension();
  constexpr std::size_t max_suffix_length = 9;
  if (suffix.size() < 2 || suffix.size() > max_suffix_length ||
      suffix.find_first_not_of("0123456789", 1) != std::string::npos) {
    return std::nullopt;
  }
  return ChakraFileName{name.stem().stem(), parse_int(suffix.substr(1))};
}

/// `path` is a prefix, one of the files, or a directory that holds a single trace.
std::vector<std::string> list_chakra_files(const fs::path& path) {
  const bool is_directory = is_existing_directory(path);
  const fs::path directory = is_directory ? path : path.parent_path();
  const auto named_file = parse_chakra_file_name(path.filename());
  const std::string prefix = named_file ? named_file->prefix : path.filename().string();
  std::set<std::string> prefixes;
  std::map<Rank, std::string> files_by_rank;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator{directory.empty() ? "." : directory, error}) {
    const auto name = parse_chakra_file_name(entry.path().filename());
    if (!name || (!is_directory && name->prefix != prefix)) continue;
    prefixes.insert(name->prefix);
    files_by_rank[name->rank] = directory / entry.path().filename();
  }
  if (prefixes.empty()) {
    throw InputError{fmt::format("{} is not the PREFIX of any file PREFIX.RANK.et", path.string())};
  }
  if (prefixes.size() > 1) {
    throw InputError{fmt::format("{} holds several traces; append one of the prefixes {}",
                                 path.string(), fmt::join(prefixes, ", "))};
  }
  std::vector<std::string> files;
  for (const auto& [rank, file] : files_by_rank) {
    if (rank != std::ssize(files)) {
      throw InputError{
          fmt::format("{} exists, but the file of rank {} is missing", file, files.size())};
    }
    files.push_back(file);
  }
  return files;
}

/// smpirun writes the paths relative to its working directory, which may have been any.
std::string resolve_listed_file(const LineReader& index) {
  const fs::path directory = fs::path{index.get_path()}.parent_path();
  const fs::path listed{trim(index.get_rest())};
  for (const fs::path& candidate :
       {directory / listed, directory / listed.parent_path().filename() / listed.filename(),
        directory / listed.filename(), listed}) {
    if (is_existing_file(candidate)) return candidate;
  }
  index.fail(fmt::format("the listed file {:.200} does not exist", listed.string()));
}

/// `path` is an index of files, or itself a trace of all ranks.
std::vector<std::string> list_simgrid_files(const std::string& path) {
  LineReader index{path};
  std::vector<std::string> files;
  while (index.read_line()) {
    const std::string_view line = index.get_rest();
    const std::size_t digit_count = line.find_first_not_of("0123456789");
    const bool is_action = digit_count > 0 && digit_count == line.find_first_of(" \t") &&
                           digit_count != std::string_view::npos;
    if (files.empty() && is_action) return {path};
    files.push_back(resolve_listed_file(index));
  }
  if (files.empty()) index.fail("the file is empty");
  if (std::ranges::count(files, files.front()) == std::ssize(files)) files.resize(1);
  return files;
}

int count_simgrid_ranks(const std::vector<std::string>& files) {
  if (files.size() > 1) return static_cast<int>(files.size());
  LineReader reader{files.front()};
  Rank last_rank = 0;
  while (reader.read_line()) {
    last_rank = std::max(last_rank, reader.read_int("a rank", 0, max_ranks - 1));
  }
  return last_rank + 1;
}

}  // namespace

std::string get_workload_name(const Description& description) {
  std::vector<std::string_view> names;
  for (const JobDescription& job : description.jobs) {
    if (const auto* trace = std::get_if<TraceSource>(&job.source)) {
      names.push_back(trace_format_names[std::to_underlying(trace->format)]);
    } else {
      names.emplace_back(std::holds_alternative<StepList>(job.source) ? "steps" : "transformer");
    }
  }
  return fmt::format("{}", fmt::join(names, "+"));
}

std::vector<std::string> list_trace_files(const TraceSource& trace) {
  switch (trace.format) {
    case TraceFormat::collsim:
      return list_collsim_files(trace.path);
    case TraceFormat::chakra:
      return list_chakra_files(trace.path);
    case TraceFormat::simgrid:
      return list_simgrid_files(trace.path);
    case TraceFormat::goal:
      break;
  }
  return {trace.path};
}

int count_trace_ranks(const TraceSource& trace) {
  if (trace.format == TraceFormat::goal) {
    LineReader reader{trace.path};
    return read_goal_header(reader);
  }
  const std::vector<std::string> files = list_trace_files(trace);
  return trace.format == TraceFormat::simgrid ? count_simgrid_ranks(files)
                                              : static_cast<int>(files.size());
}

}  // namespace collsim::workloads

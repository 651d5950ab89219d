#include "collsim/study/shard.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>

#include <fmt/format.h>

#include "collsim/support/error.hpp"
#include "collsim/support/range.hpp"
#include "collsim/support/text.hpp"

namespace collsim::study {
namespace {

Shard checked(Count number, Count count) {
  if (number < 1 || number > count || std::cmp_greater(count, max_points)) {
    throw InputError{
        fmt::format("{}/{} is not a valid shard; give K/N, with K from 1 to N and N at most {}",
                    number, count, max_points)};
  }
  return {static_cast<int>(number), static_cast<int>(count)};
}

std::optional<int> variable(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::optional{parse_int(text)} : std::nullopt;
}

std::optional<Shard> launched_task() {
  // A batch script has SLURM_NTASKS as well, though it runs once; only srun's tasks have a step.
  for (const auto& [rank, size] :
       {std::pair{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        std::pair{"PMI_RANK", "PMI_SIZE"}, std::pair{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}) {
    if (variable(rank) && variable(size))
      return checked(Count{*variable(rank)} + 1, *variable(size));
  }
  return std::nullopt;
}

/// Slurm describes only the array that was submitted. A list, or some tasks of an earlier array
/// submitted again, does not determine the number of shards.
std::optional<Shard> array_task() {
  const auto id = variable("SLURM_ARRAY_TASK_ID");
  const auto count = variable("SLURM_ARRAY_TASK_COUNT");
  if (!id || !count) return std::nullopt;
  const Count first = variable("SLURM_ARRAY_TASK_MIN").value_or(0);
  const Count last = variable("SLURM_ARRAY_TASK_MAX").value_or(first + *count - 1);
  if (first > 1 || *count == 1 || last - first + 1 != *count) {
    throw InputError{fmt::format(
        "auto needs a whole Slurm array of consecutive IDs from 0 or 1, such as --array=1-8, but "
        "this one has {} task{} with IDs from {} to {}; to repeat some tasks, give each its K/N",
        *count, *count == 1 ? "" : "s", first, last)};
  }
  return checked(*id - first + 1, *count);
}

void require_all_shards(const std::set<int>& present, int count) {
  constexpr std::size_t max_named = 50;
  std::vector<std::string> missing;
  for (int number = 1; number <= count && missing.size() <= max_named; ++number) {
    if (present.contains(number)) continue;
    missing.push_back(missing.size() < max_named ? fmt::format("{}/{}", number, count) : "...");
  }
  if (missing.empty()) return;
  throw InputError{fmt::format("missing shard{} {}; run with --shard {}, and merge again",
                               missing.size() > 1 ? "s" : "", fmt::join(missing, ", "),
                               missing[0])};
}

}  // namespace

Shard parse_shard(std::string_view text) {
  const auto [number, count] = cut(text, '/');
  if (count.empty()) throw InputError{"write K/N, as in 2/8, or auto"};
  return checked(parse_count(number), parse_count(count));
}

Shard shard_from_environment() {
  if (!launched_task() && !array_task()) {
    throw InputError{"auto needs mpirun, srun or a Slurm job array; elsewhere give K/N"};
  }
  const Shard task = launched_task().value_or(Shard{});
  const Shard job = array_task().value_or(Shard{});
  return checked(Count{job.number - 1} * task.count + task.number, Count{job.count} * task.count);
}

std::string path_for(Shard shard, const std::string& path) {
  std::filesystem::path own{path};
  return own.replace_extension(
      fmt::format("{}-of-{}{}", shard.number, shard.count, own.extension().string()));
}

Results merge_shards(std::vector<std::pair<std::string, Results>> parts) {
  const auto& [first_file, first] = parts.front();
  std::set<int> present;
  std::map<std::size_t, Row> rows;
  bool is_partial = false;
  for (auto& [file, part] : parts) {
    is_partial = is_partial || part.unfinished_points.has_value();
    if (part.study != first.study) {
      throw InputError{
          fmt::format("{} and {} come from different scenarios or options; merge only "
                      "the shards of one study",
                      first_file, file)};
    }
    if (part.shard.count != first.shard.count) {
      throw InputError{fmt::format("{} is one of {} shards, but {} is one of {}; leave one out",
                                   first_file, first.shard.count, file, part.shard.count)};
    }
    if (!present.insert(part.shard.number).second) {
      throw InputError{fmt::format("{} is a second copy of shard {}/{}; leave one out", file,
                                   part.shard.number, part.shard.count)};
    }
    for (Row& row : part.rows) {
      const std::size_t index = row.index;
      if (rows.emplace(index, std::move(row)).second) continue;
      throw InputError{
          fmt::format(R"({}: a second row has the "index" {}; give each row an index of its own)",
                      file, index)};
    }
  }
  if (!is_partial) require_all_shards(present, first.shard.count);
  if (!is_partial && rows.size() < first.points) {
    throw InputError{fmt::format("the shards hold {} of the study's {} points; run them again",
                                 rows.size(), first.points)};
  }
  Results whole = std::move(parts.front().second);
  whole.shard = {};
  whole.unfinished_points.reset();
  if (rows.size() < whole.points) whole.unfinished_points = whole.points - rows.size();
  whole.rows.clear();
  for (auto& [index, row] : rows) whole.rows.push_back(std::move(row));
  return whole;
}

}  // namespace collsim::study

#pragma once

#include <string>
#include <string_view>

#include "collsim/results/results.hpp"

namespace collsim::study {

/// Takes `K/N`. Throws InputError.
Shard parse_shard(std::string_view text);

/// This process's part of the tasks that mpirun or srun started, of a Slurm job array, or of both.
/// Throws an InputError if the environment shows none.
Shard shard_from_environment();

/// `results.json` becomes `results.3-of-8.json`.
std::string path_for(Shard shard, const std::string& path);

/// The whole study from its shards, each with the name of its file.
/// Throws an InputError that names any shard that is missing, or any file of another study.
/// If a part comes from an interrupted run, missing points are counted instead.
Results merge_shards(std::vector<std::pair<std::string, Results>> parts);

}  // namespace collsim::study

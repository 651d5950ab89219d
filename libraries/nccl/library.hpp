#pragma once

#include <optional>
#include <vector>

#include "collsim/libraries/library.hpp"
#include "collsim/libraries/nccl/tuning_model.hpp"

namespace collsim::libraries::nccl {

/// Its options `algorithm` and `protocol` restrict the choice, as NCCL_ALGO and NCCL_PROTO do.
extern const Library library;

/// Nothing unless NCCL chooses an algorithm for the collective by its tuning model.
std::optional<Job> make_job(const CollectiveSpec& spec, const platform::Description& platform);

/// The pairs that can serve a call.
std::vector<Choice> list_choices(const Job& job, const CollectiveSpec& spec);

/// NCCL has two channels on each path, and leaves some out until each has data for all its threads.
int count_channels(const Job& job, Choice choice);

/// The catalogue's algorithm for a pair, with NCCL's channels and chunks.
Selection make_selection(const Job& job, Choice choice);

/// The pair behind the name of one of the catalogue's NCCL algorithms.
std::optional<Choice> find_choice(std::string_view algorithm_name);

}  // namespace collsim::libraries::nccl

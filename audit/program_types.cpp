#include "collsim/audit/program_types.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "collsim/audit/program_data.hpp"
#include "collsim/audit/traits.hpp"
#include "collsim/verify/reference/type_map.hpp"

namespace collsim::audit {
namespace {

/// The position of `type` among `known`, and whether it had to be added.
std::pair<std::ptrdiff_t, bool> enter(const Datatype& type, std::vector<std::string>& known) {
  const std::ptrdiff_t index = std::ranges::find(known, to_string(type)) - known.begin();
  const bool is_new = index == std::ssize(known);
  if (is_new) known.push_back(to_string(type));
  return {index, is_new};
}

}  // namespace

ProgramTypes::ProgramTypes(const CollectiveSpec& spec) : spec_{spec} {
  if (is_reduction(spec.collective) && !spec.op.predefined()) layout(spec.type);
}

std::string ProgramTypes::handle(const Datatype& type) {
  if (type.is_null()) return "MPI_DATATYPE_NULL";
  if (type.is_predefined()) return mpi_name(type, spec_.mpi_type);
  const auto [index, is_new] = enter(type, handles_);
  std::string name = fmt::format("type{}", index);
  if (is_new) {
    const std::string call = constructor_call(type.construction());
    declarations_ += fmt::format("static MPI_Datatype {}; /* {} */\n", name, to_string(type));
    destructions_.insert(0, fmt::format("  MPI_Type_free(&{});\n", name));
    constructions_ += fmt::format("  MPI_Type_{0}, &{1});\n  MPI_Type_commit(&{1});\n", call, name);
  }
  return name;
}

std::string ProgramTypes::constructor_call(const Construction& made) {
  std::vector<std::string> parts;
  parts.reserve(made.types.size());
  for (const Datatype& part : made.types) parts.push_back(handle(part));
  const std::string lengths = fmt::to_string(fmt::join(made.block_lengths, ", "));
  const std::string displacements = fmt::to_string(fmt::join(made.displacements, ", "));
  switch (made.kind) {
    using enum Construction::Kind;
    case vector:
    case hvector:
      return fmt::format("{}({}, {}, {}, {}", made.kind == vector ? "vector" : "create_hvector",
                         made.count, lengths, made.stride, parts[0]);
    case indexed:
      return fmt::format("indexed({}, (int[]){{{}}}, (int[]){{{}}}, {}", made.count, lengths,
                         displacements, parts[0]);
    case structure:
      return fmt::format(
          "create_struct({}, (int[]){{{}}}, (MPI_Aint[]){{{}}}, (MPI_Datatype[]){{{}}}", made.count,
          lengths, displacements, fmt::join(parts, ", "));
    case resized:
      return fmt::format("create_resized({}, {}, {}", parts[0], made.lower_bound.value,
                         made.extent.value);
    default:
      return fmt::format("contiguous({}, {}", made.count, parts[0]);
  }
}

std::string ProgramTypes::layout(const Datatype& type) {
  const auto [index, is_new] = enter(type, layouts_);
  std::string name = fmt::format("layout{}", index);
  if (!is_new) return name;
  // A value may span runs, as a pair with padding does.
  std::vector<Count> offsets;
  Count packed = 0;
  bool is_consecutive = true;
  verify::TypeMap{type}.for_each_run(1, [&](Count start, Count length) {
    is_consecutive = is_consecutive && start == packed;
    for (Count at = start; at < start + length; ++at) {
      if (packed++ % value_size(spec_) == 0) offsets.push_back(at);
    }
  });
  declarations_ += fmt::format(
      "static const struct layout {} = {{{}, {}, {}}};\n", name, type.extent().value,
      offsets.size(),
      is_consecutive ? "NULL" : fmt::format("(const long[]){{{}}}", fmt::join(offsets, ", ")));
  return name;
}

}  // namespace collsim::audit

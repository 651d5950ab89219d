#include "collsim/libraries/library.hpp"

#include <array>
#include <cctype>

#include "collsim/libraries/mpi/model.hpp"
#include "collsim/libraries/nccl/library.hpp"
#include "collsim/support/text.hpp"

namespace collsim::libraries {
namespace {

constexpr auto all_libraries =
    std::to_array<const Library*>({&open_mpi_library, &mpich_library, &nccl::library});

/// Maps both `Open MPI v4.1` and `openmpi-4.1` to `openmpi4.1`.
std::string normalize_description(std::string_view description) {
  std::string text;
  for (const unsigned char letter : description) {
    const auto lower = static_cast<char>(std::tolower(letter));
    if (!std::string_view{" -_/v"}.contains(lower)) text += lower;
  }
  return text;
}

}  // namespace

const Library* find_library(std::string_view name) {
  for (const Library* library : all_libraries) {
    if (equal_ignoring_case(name, library->name)) return library;
  }
  return nullptr;
}

LibraryChoice LibraryChoice::force(const Selection& selection) const {
  LibraryChoice forced = *this;
  forced.options["algorithm"] = to_string(selection);
  return forced;
}

Selection unwrap_selection(const Selection& selection) {
  const auto& parameters = selection.algorithm->parameters;
  if (parameters.empty() || parameters.front().level != Parameter::Level::communicator)
    return selection;
  const Selection* inner = Inner{selection.values.front()}.get_selection();
  return inner != nullptr ? *inner : selection;
}

std::optional<LibraryChoice> identify_library(std::string_view description) {
  const std::string text = normalize_description(description);
  for (const Library* library : all_libraries) {
    const std::size_t start = text.find(library->name);
    if (start == std::string::npos) continue;
    LibraryChoice choice{library};
    const std::string_view version = std::string_view{text}.substr(start + library->name.size());
    if (library == &open_mpi_library && find_open_mpi_model(version) != nullptr)
      choice.options["version"] = version;
    return choice;
  }
  return std::nullopt;
}

}  // namespace collsim::libraries

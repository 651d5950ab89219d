#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "collsim/mpi/launcher/command.hpp"
#include "collsim/mpi/launcher/launcher.hpp"

namespace collsim::mpi {

inline const std::string build = BUILD_DIRECTORY;

inline LaunchOptions options_for(Backend backend) {
  return {.backend = backend, .runner_directory = BUILD_DIRECTORY};
}

inline std::vector<Record> records_of(const std::vector<RunRequest>& orders,
                                      const LaunchOptions& options,
                                      const VirtualCluster* cluster = nullptr) {
  std::vector<Record> records(orders.size());
  launch(orders, options,
         {[&](std::size_t order, const Record& record) { records[order] = record; }}, cluster);
  return records;
}

inline std::vector<RunRequest> orders_for(const std::vector<std::string>& cases) {
  std::vector<RunRequest> orders;
  orders.reserve(cases.size());
  for (const std::string& text : cases) orders.push_back({.test = verify::parse_case(text)});
  return orders;
}

struct Finished {
  int status;
  std::string printed;
};

inline Finished run_to_end(const Command& command) {
  ProcessTree tree{[&](const std::string& directory) {
    Command in_directory = command;
    if (command.directory.empty()) in_directory.directory = directory;
    return in_directory;
  }};
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes{4};
  std::string printed;
  for (std::string line; tree.read_line(line, deadline) == ProcessTree::Event::line;)
    printed += line + '\n';
  return {tree.stop(), printed + tree.errors()};
}

inline bool is_built_for_open_mpi() {
  return run_to_end({{"ldd", BUILD_DIRECTORY "/collsim-mpi"}}).printed.contains("libmpi.so.4");
}

/// A directory with a space in its name.
class Scratch {
 public:
  Scratch() { std::filesystem::create_directories(path_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(path_); }

  const std::filesystem::path& path() const { return path_; }

  /// The processes whose arguments or working directory name it.
  int processes() const {
    int count = 0;
    for (const std::filesystem::directory_entry& process :
         std::filesystem::directory_iterator{"/proc"}) {
      std::string text;
      std::getline(std::ifstream{process.path() / "cmdline"}, text);
      std::error_code gone;
      text += std::filesystem::read_symlink(process.path() / "cwd", gone);
      if (text.contains(path_.native())) ++count;
    }
    return count;
  }

 private:
  std::filesystem::path path_ =
      std::filesystem::temp_directory_path() / ("launch test " + std::to_string(getpid()));
};

class OnEachBackend : public ::testing::TestWithParam<Backend> {};

inline void PrintTo(Backend backend, std::ostream* out) { *out << name_of(backend); }

}  // namespace collsim::mpi

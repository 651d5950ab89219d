#pragma once

#include <cstdio>
#include <fstream>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collsim/platform/description.hpp"

namespace collsim::testing {

/// SimGrid's engine cannot be reset, so whatever starts it runs in a process of its own.
/// A failed expectation or a crash there fails the test.
inline std::vector<double> from_child(const std::function<std::vector<double>()>& work) {
  const auto failures = [] {
    return ::testing::UnitTest::GetInstance()->current_test_info()->result()->total_part_count();
  };
  const int failures_before = failures();
  std::FILE* const results = std::tmpfile();
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    std::vector<double> values;
    try {
      values = work();
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what();
    }
    if (!values.empty()) std::fwrite(values.data(), sizeof(double), values.size(), results);
    std::fflush(nullptr);
    _exit(failures() == failures_before ? 0 : 1);
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0) << "the child process failed";
  std::fseek(results, 0, SEEK_SET);
  std::vector<double> values;
  for (double value = 0; std::fread(&value, sizeof value, 1, results) == 1;)
    values.push_back(value);
  std::fclose(results);
  return values;
}

inline void in_child(const std::function<void()>& work) {
  from_child([&] {
    work();
    return std::vector<double>{};
  });
}

class TemporaryFile {
 public:
  explicit TemporaryFile(const std::string& text) {
    close(mkstemps(path_.data(), 4));
    std::ofstream{path_} << text;
  }
  TemporaryFile(const TemporaryFile&) = delete;
  ~TemporaryFile() { std::remove(path_.c_str()); }

  const std::string& path() const { return path_; }
  platform::Description platform() const { return {.topology = platform::XmlFile{path_}}; }

 private:
  std::string path_ = ::testing::TempDir() + "platform XXXXXX.xml";
};

/// The elements start on line 3.
inline std::string platform_xml(const std::string& elements) {
  return "<?xml version='1.0'?><!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
         "<platform version=\"4.1\">\n" +
         elements + "\n</platform>\n";
}

/// Links of 1 GB/s and 1 us, so that 1,000 bytes take 1 us.
inline platform::Description round_numbers(platform::Topology topology) {
  return {.topology = std::move(topology), .link = {BytesPerSecond{1e9}, Seconds{1e-6}}};
}

class RandomGenerator {
 public:
  explicit RandomGenerator(int seed) : engine_(seed) {}

  int between(int low, int high) { return std::uniform_int_distribution{low, high}(engine_); }
  double up_to(double high) { return std::uniform_real_distribution{0.0, high}(engine_); }
  bool one_in(int cases) { return between(1, cases) == 1; }

  std::vector<int> several(int count, int low, int high) {
    std::vector<int> values(count);
    for (int& value : values) value = between(low, high);
    return values;
  }

  platform::FatTree fat_tree() {
    const int levels = between(1, 3);
    return {several(levels, 2, 4), several(levels, 1, 3), several(levels, 1, between(1, 3))};
  }

  platform::Topology topology() {
    switch (between(0, 4)) {
      case 0:
        return platform::Star{between(2, 24)};
      case 1:
        return platform::Torus{several(between(1, 3), 2, between(3, 6))};
      case 2:
        return platform::Dragonfly{between(1, 3), between(1, 3), between(3, 4), between(1, 2),
                                   between(1, 3), between(1, 3), between(1, 3)};
      default:
        return fat_tree();
    }
  }

 private:
  std::mt19937 engine_;
};

}  // namespace collsim::testing

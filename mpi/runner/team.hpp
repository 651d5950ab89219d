#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "collsim/mpi/executor/host.hpp"

namespace collsim::mpi {

/// The runner's own talk among all of its ranks. It shares nothing with what it tests: neither our
/// algorithms nor the library's collectives.
class Team {
 public:
  Team();
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_leader() const { return rank_ == 0; }

  /// The leader's text, on every rank.
  std::string broadcast(std::string text) const;
  /// Every rank's text in rank order, on the leader.
  std::vector<std::string> gather(const std::string& text) const;

  /// Lets all ranks go at once: exactly under SMPI, and otherwise as nearly as messages can.
  void align() const;

  /// Under SMPI, the leader's pointer on every rank.
  void* share(void* address) const;

  /// Under SMPI, room for the longest piece of a message, which takes no memory and holds no data.
  std::byte* phantom();

 private:
  void send(const std::string& text, int to) const;
  std::string receive(int from) const;

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  [[maybe_unused]] void* barrier_ = nullptr;
  void* phantom_ = nullptr;
};

/// The bytes of plain values, and back. All ranks run one program on one kind of machine.
template <class Value>
std::string to_bytes(const std::vector<Value>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)};
}

template <class Value>
std::vector<Value> from_bytes(const std::string& bytes) {
  std::vector<Value> values(bytes.size() / sizeof(Value));
  bytes.copy(reinterpret_cast<char*>(values.data()), bytes.size());
  return values;
}

}  // namespace collsim::mpi

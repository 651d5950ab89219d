#pragma once

#include <map>
#include <memory>
#include <vector>

#include "collsim/workloads/graph/workload.hpp"

namespace collsim::workloads {

/// A small number, which may be reused once it has been waited for.
using RequestId = std::uint32_t;

/// One step of a sequential program, as in MPI.
struct Instruction {
  enum class Kind : std::uint8_t {
    execute,  ///< Starts the operation, and waits for it.
    start,    ///< Starts it as `request`. An earlier operation of that request is never waited for.
    wait,     ///< Waits for `request`, if it was started.
  };

  Kind kind = Kind::execute;
  RequestId request = 0;
  Operation operation;  ///< Of a wait, only the position is set.
};

/// Some consecutive instructions of a rank.
class InstructionBatch {
 public:
  /// Sets the position of the instructions that are added from now on.
  void set_position(std::uint32_t position) { position_ = position; }

  void add_compute(Seconds duration);
  /// It blocks unless it has a `request`.
  void add_operation(Operation operation, std::optional<RequestId> request = {});
  /// Numbers it within its communicator. `counts` are those of a v-form.
  void add_collective(std::pair<CommunicatorId, Rank> membership, CallId call,
                      std::optional<RequestId> request = {}, std::vector<Count> counts = {});
  void add_wait(RequestId request);

  /// Keeps the numbering of collectives.
  void clear() { instructions_.clear(); }
  const std::vector<Instruction>& get_instructions() const { return instructions_; }
  /// Of the collective that was added last.
  const std::vector<Count>& get_counts() const { return counts_; }

 private:
  std::vector<Instruction> instructions_;
  std::vector<Count> counts_;
  std::map<CommunicatorId, std::uint32_t> collective_counts_;
  std::uint32_t position_ = 0;
};

class InstructionStream {
 public:
  virtual ~InstructionStream() = default;

  /// Adds the next few instructions, with at most one v-form among them. False at the end.
  virtual bool read_batch(InstructionBatch& batch) = 0;
};

/// A workload whose ranks each execute a stream of instructions. Its memory follows the open
/// requests, and not the length of the streams.
class SequentialWorkload : public Workload {
 public:
  using Workload::Workload;

  std::unique_ptr<Program> open_program(Rank rank) final;
  std::optional<RankArguments> read_arguments(Rank rank, CommunicatorId communicator,
                                              std::int32_t sequence_number) override;

 protected:
  virtual std::unique_ptr<InstructionStream> open_stream(Rank rank) = 0;

 private:
  /// A second stream over a rank's instructions, and the arguments that it has passed.
  struct Lookahead {
    std::unique_ptr<InstructionStream> stream;
    InstructionBatch batch;
    std::map<std::pair<CommunicatorId, std::int32_t>, RankArguments> arguments;
  };

  std::map<Rank, Lookahead> lookaheads_;
};

inline Operation make_message(OperationKind kind, Rank peer, std::int32_t tag, Bytes size) {
  return {.amount = static_cast<double>(size.value), .peer = peer, .tag = tag, .kind = kind};
}

}  // namespace collsim::workloads

#pragma once

#include "collsim/mpi/executor/communicator.hpp"
#include "collsim/mpi/native/call.hpp"
#include "collsim/support/error.hpp"

namespace collsim::mpi {

/// Makes one rank's call, as often as asked, in one of the three modes.
class CallInvoker {
 public:
  virtual ~CallInvoker() = default;

  /// In blocking mode this makes the whole call.
  virtual void start() = 0;
  virtual void wait() = 0;
  /// Whether the call that was last waited for ended in an error.
  virtual bool has_failed() const { return false; }
};

class AlgorithmInvoker final : public CallInvoker {
 public:
  AlgorithmInvoker(Communicator& communicator, const Selection& selection, Call call,
                   Buffers buffers, Mode mode, Tally& tally)
      : communicator_{communicator},
        selection_{selection},
        call_{std::move(call)},
        buffers_{buffers},
        mode_{mode},
        tally_{tally} {
    if (mode == Mode::persistent)
      request_ = communicator_.prepare(selection_, call_, buffers_, &tally_);
  }

  void start() override {
    if (mode_ == Mode::blocking)
      noting_failure([this] { communicator_.call(selection_, call_, buffers_, &tally_); });
    if (mode_ == Mode::nonblocking)
      request_ = communicator_.start(selection_, call_, buffers_, &tally_);
    if (mode_ == Mode::persistent) request_.start();
  }

  void wait() override {
    if (mode_ == Mode::blocking) return;
    noting_failure([this] {
      if (is_simulated || !request_.test()) request_.wait();
    });
  }

  bool has_failed() const override { return has_failed_; }

 private:
  template <class Step>
  void noting_failure(Step step) {
    try {
      step();
      has_failed_ = false;
    } catch (const CallFailure&) {
      has_failed_ = true;
    }
  }

  bool has_failed_ = false;
  Communicator& communicator_;
  const Selection& selection_;
  Call call_;
  Buffers buffers_;
  Mode mode_;
  Tally& tally_;
  Request request_;
};

class NativeInvoker final : public CallInvoker {
 public:
  NativeInvoker(const CollectiveSpec& spec, const Call& call, Buffers buffers, MPI_Comm comm,
                Mode mode, NativeOptions options)
      : call_{spec, call, buffers, comm, mode, options} {}

  void start() override { call_.start(); }
  void wait() override { call_.wait(); }

 private:
  NativeCall call_;
};

}  // namespace collsim::mpi

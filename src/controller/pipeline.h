#pragma once

#include <optional>

#include "controller/worker.h"
#include "core/core.h"
#include "store/commit_log.h"

namespace allot::controller {

// Commit, then act. Owns the core, commits its changes in groups on a storage thread, and holds back every
// reply and effect until the commit that covers it is durable. A group closes when the commit before it ends.
//
// If a commit fails, the core has seen things that may not be stored. It is dropped and read again from the
// store, and then answers queries only, until a trial commit succeeds. On PostgreSQL that ends the tenure
// instead, and there is no core until the next.
class Pipeline {
 public:
  struct Hooks {
    std::function<core::Site()> site;
    std::function<void(core::Effect&)> perform;  // It may move from it.
    std::function<void(CommitNumber)> on_commit;
    std::function<CommitNumber()> history_cursor;
    std::function<void()> on_core_dropped;
    std::function<void(const Error&)> on_tenure_failed;  // It must call stand_by().
    std::function<void()> on_taking_charge;
    std::function<void(std::chrono::nanoseconds)> on_slice;
    std::function<void(std::chrono::nanoseconds, std::size_t bytes)> on_commit_took;
  };

  struct Tenure {
    store::Location location;
    std::shared_ptr<const store::StateCopy> copy;  // If a standby has kept one.
    std::function<Result<>(core::Core&)> prepare;  // On the storage thread, once the core has been read.
    std::function<void()> on_ready;                // Just before it takes charge.
  };

  Pipeline(net::EventLoop& loop, Hooks hooks);

  // On SQLite: reads the store, blocking, and takes charge.
  Result<> start(std::unique_ptr<store::CommitLog> log);

  // On PostgreSQL, in turns: it reads the store and takes charge, and it drops all that it has.
  void lead(Tenure tenure);
  void stand_by();

  // None while it is being read again.
  core::Core* core() { return core_.get(); }

  // Why nothing may change for now, if that is so.
  const std::optional<Error>& failure() const { return failure_; }

  // The time to give the core. If the wall clock has been set, the core hears of that first.
  Time now();

  // Call this after giving the core any event.
  void nudge();

  // Calls back once all that the core holds now is durable, or with false if that is in doubt.
  using Release = std::function<void(bool is_durable)>;
  void when_durable(Release release);

 private:
  struct Held {
    std::vector<core::Effect> effects;
    std::vector<Release> releases;
  };
  struct Recovered {
    std::shared_ptr<core::Core> core;
    CommitNumber last_commit;
  };

  void turn();
  void advance();
  void commit(pb::Commit commit, std::function<void(const Result<>&)> done);
  void release(Held held);
  void on_commit_failed(const Error& cause);
  void drop_core(Error failure);
  Result<Recovered> recover(core::Site site, const store::StateCopy* copy = nullptr);
  void recover_in_background();
  void adopt(Recovered recovered);
  void try_store();
  void take_charge();

  net::EventLoop& loop_;
  std::unique_ptr<store::CommitLog> log_;  // For the storage thread alone, after start().
  Hooks hooks_;
  std::shared_ptr<core::Core> core_;
  std::optional<Error> failure_;
  std::optional<Epoch>
      lease_;  // Of the tenure. What comes back from the storage thread after it has ended is void.
  CommitNumber last_commit_{};
  std::optional<Held> committing_;
  std::vector<Release> next_releases_;
  bool is_turn_posted_ = false;
  int slices_uncommitted_ = 0;
  Time timer_due_ = kNever;
  net::Timer timer_;
  Worker storage_;
  std::optional<Duration> clock_offset_;  // Of the wall clock from the monotonic one.
};

}  // namespace allot::controller

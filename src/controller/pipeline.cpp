#include "controller/pipeline.h"

#include <algorithm>

#include "base/limits.h"
#include "controller/memory_ahead.h"

namespace allot::controller {
namespace {

constexpr Duration kRetryDelay{500};
constexpr Duration kLongestSleep{10'000};  // Timers are monotonic, and the wall clock may be set.

constexpr int kMostSlicesInACommit = 64;

// A trial is large, so that service does not resume on the last few free blocks.
constexpr std::size_t kTrialBytes = limits::kMiB;

pb::Commit trial_commit(const core::Core& core, Epoch epoch) {
  pb::Commit trial;
  trial.set_epoch(raw(epoch));
  trial.set_time_ms(to_ms(wall_clock()));
  trial.set_cluster(core.settings().cluster_name);
  trial.mutable_padding()->resize(kTrialBytes);
  return trial;
}

}  // namespace

Pipeline::Pipeline(net::EventLoop& loop, Hooks hooks)
    : loop_(loop), hooks_(std::move(hooks)), timer_(loop), storage_(loop, "commit") {}

Result<> Pipeline::start(std::unique_ptr<store::CommitLog> log) {
  log_ = std::move(log);
  ALLOT_ASSIGN(Recovered recovered, recover(hooks_.site()));
  adopt(std::move(recovered));
  take_charge();
  return {};
}

void Pipeline::lead(Tenure tenure) {
  lease_ = tenure.location.epoch;
  const std::function<void()> on_ready = std::move(tenure.on_ready);
  storage_.run(
      [this, site = hooks_.site(), tenure = std::move(tenure)]() -> Result<Recovered> {
        ALLOT_ASSIGN(log_, store::CommitLog::open(tenure.location));
        ALLOT_ASSIGN(Recovered recovered, recover(site, tenure.copy.get()));
        ALLOT_TRY(tenure.prepare(*recovered.core));
        // On a full disk it then stands by with the cause, and takes on no request that it cannot commit.
        pb::Commit trial = trial_commit(*recovered.core, tenure.location.epoch);
        recovered.last_commit = CommitNumber{raw(recovered.last_commit) + 1};
        trial.set_number(raw(recovered.last_commit));
        ALLOT_TRY(log_->append(trial));
        return recovered;
      },
      [this, lease = lease_, on_ready](Result<Recovered> recovered) {
        if (lease != lease_) return;
        if (!recovered) return hooks_.on_tenure_failed(recovered.error());
        on_ready();
        adopt(std::move(*recovered));
        take_charge();
      });
}

void Pipeline::stand_by() {
  if (failure_ && !lease_) return;
  lease_.reset();
  drop_core(fail(Fault::unreachable, "this controller stands by").value());
  storage_.push([this] { log_.reset(); });
}

void Pipeline::nudge() {
  if (std::exchange(is_turn_posted_, true)) return;
  loop_.post([this] {
    is_turn_posted_ = false;
    turn();
  });
}

void Pipeline::when_durable(Release release) {
  if (failure_) return release(true);  // Such a core holds only what it read from the store.
  if (core_->has_changes()) {
    next_releases_.push_back(std::move(release));
  } else if (committing_) {
    committing_->releases.push_back(std::move(release));
  } else {
    release(true);
  }
  nudge();
}

Time Pipeline::now() {
  constexpr std::chrono::seconds kLeastJump{5};
  const auto monotonic = [] {
    return std::chrono::floor<Duration>(std::chrono::steady_clock::now().time_since_epoch());
  };
  const Duration before = monotonic();
  const Time time = wall_clock();
  if (monotonic() - before > std::chrono::seconds{1}) return wall_clock();  // It was stopped between the two.
  const Duration offset = time.time_since_epoch() - before;
  const Duration jump = offset - std::exchange(clock_offset_, offset).value_or(offset);
  if (std::chrono::abs(jump) >= kLeastJump && !failure_ && core_) {
    core_->clock_was_set(jump, time);
    timer_due_ = kNever;
  }
  return time;
}

void Pipeline::turn() {
  if (failure_) return;
  if (slices_uncommitted_ < kMostSlicesInACommit) advance();
  if (committing_) return;
  if (std::exchange(slices_uncommitted_, 0) == kMostSlicesInACommit) nudge();

  Held held{core_->take_effects(), std::exchange(next_releases_, {})};
  if (!core_->has_changes()) return release(std::move(held));
  committing_ = std::move(held);
  commit(core_->take_changes(), [this](const Result<>& stored) {
    if (!stored) return on_commit_failed(stored.error());
    release(std::move(*std::exchange(committing_, std::nullopt)));
    nudge();
  });
}

// The core works on while a commit is being synced, so a slow disk makes commits larger and not fewer jobs.
void Pipeline::advance() {
  const Time now = this->now();
  if (core_->next_wake() <= now) {
    const auto began = std::chrono::steady_clock::now();
    core_->advance(now);
    ++slices_uncommitted_;
    if (hooks_.on_slice) hooks_.on_slice(std::chrono::steady_clock::now() - began);
  }
  const Time wake = core_->next_wake();
  if (wake <= now) return nudge();
  if (wake >= timer_due_) return;
  const Duration sleep = std::min(wake - now, kLongestSleep);
  timer_due_ = now + sleep;
  timer_.start(sleep, [this] {
    timer_due_ = kNever;
    nudge();
  });
}

void Pipeline::commit(pb::Commit commit, std::function<void(const Result<>&)> done) {
  commit.set_number(raw(last_commit_) + 1);
  storage_.run(
      [this, commit = std::move(commit)] {
        Result<> stored = log_->append(commit);
        return std::pair(std::move(stored), static_cast<std::size_t>(commit.GetCachedSize()));
      },
      [this, lease = lease_, done = std::move(done),
       began = std::chrono::steady_clock::now()](const auto& outcome) {
        if (lease != lease_) return;
        const auto& [stored, bytes] = outcome;
        if (stored) {
          last_commit_ = CommitNumber{raw(last_commit_) + 1};
          hooks_.on_commit(last_commit_);
          if (hooks_.on_commit_took) hooks_.on_commit_took(std::chrono::steady_clock::now() - began, bytes);
        }
        done(stored);
      });
  storage_.push([this, cursor = hooks_.history_cursor()] {
    if (const auto compacted = log_->compact(cursor); !compacted)
      log::warning("no checkpoint: {}", compacted.error().message);
  });
}

void Pipeline::release(Held held) {
  for (core::Effect& effect : held.effects) hooks_.perform(effect);
  for (const Release& release : held.releases) release(true);
}

void Pipeline::on_commit_failed(const Error& cause) {
  if (lease_) return hooks_.on_tenure_failed(cause);
  log::error("refusing new work until the state can be saved again: {}", cause.message);
  drop_core(cause.fault == Fault::storage_failed
                ? cause
                : fail_because(Fault::storage_failed, cause.message).value());
  recover_in_background();
}

void Pipeline::drop_core(Error failure) {
  failure_ = std::move(failure);
  core_.reset();
  timer_.cancel();
  timer_due_ = kNever;
  for (const Release& release : std::exchange(committing_, std::nullopt).value_or(Held{}).releases)
    release(false);
  for (const Release& release : std::exchange(next_releases_, {})) release(false);
  hooks_.on_core_dropped();
}

Result<Pipeline::Recovered> Pipeline::recover(core::Site site, const store::StateCopy* copy) {
  const MemoryAhead memory_ahead;
  auto core = std::make_shared<core::Core>(std::move(site));
  ALLOT_ASSIGN(const CommitNumber last_commit,
               log_->recover(std::bind_front(&core::Core::restore, core.get()), copy));
  core->restored(wall_clock());
  return Recovered{std::move(core), last_commit};
}

void Pipeline::recover_in_background() {
  storage_.run([this, site = hooks_.site()] { return recover(site); },
               [this](Result<Recovered> recovered) {
                 if (!recovered) {
                   log::error("cannot read the state: {}", recovered.error().message);
                   return timer_.start(10 * kRetryDelay, [this] { recover_in_background(); });
                 }
                 adopt(std::move(*recovered));
                 timer_.start(kRetryDelay, [this] { try_store(); });
               });
}

void Pipeline::adopt(Recovered recovered) {
  core_ = std::move(recovered.core);
  last_commit_ = recovered.last_commit;
  hooks_.on_commit(last_commit_);
}

// A trial changes no record, so when one fails only the log need be read again, not the core.
void Pipeline::try_store() {
  commit(trial_commit(*core_, core_->epoch()), [this](const Result<>& stored) {
    if (stored) {
      log::info("the state can be saved again");
      return take_charge();
    }
    storage_.run([this] { return log_->recover([](auto, auto, auto) { return Result<>(); }); },
                 [this](const Result<CommitNumber>& last_commit) {
                   last_commit_ = last_commit.value_or(last_commit_);
                   timer_.start(kRetryDelay, [this] { try_store(); });
                 });
  });
}

void Pipeline::take_charge() {
  failure_.reset();
  core_->take_charge(wall_clock(), lease_.value_or(Epoch{}));
  hooks_.on_taking_charge();
  nudge();
}

}  // namespace allot::controller

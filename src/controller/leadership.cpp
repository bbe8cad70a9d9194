#include "controller/leadership.h"

#include <pthread.h>

namespace allot::controller {
namespace {

constexpr Duration kLongestTurn{250};
constexpr int kLeastTurnsInALease = 6;
constexpr Duration kPauseAfterFailure{1000};
constexpr std::chrono::minutes kLongestStall{1};

}  // namespace

Leadership::Leadership(net::EventLoop& loop, store::Lease lease, Duration lease_time, std::string directory,
                       Hooks hooks)
    : loop_(loop),
      lease_(std::move(lease)),
      turn_(std::min(kLongestTurn, lease_time / kLeastTurnsInALease)),
      directory_(std::move(directory)),
      hooks_(std::move(hooks)),
      thread_(std::bind_front(&Leadership::run, this)) {}

void Leadership::hand_over(Epoch epoch, std::string successor) {
  const Error cause = fail("the lease has been handed to {}", successor).value();
  resign({epoch, std::move(successor), cause});
}

void Leadership::give_up(Epoch epoch, Error cause) { resign({epoch, {}, std::move(cause)}); }

void Leadership::resign(Resignation resignation) {
  const std::lock_guard lock(mutex_);
  resignation_ = std::move(resignation);
  has_resigned_.notify_one();
}

std::optional<Leadership::Resignation> Leadership::await_resignation(const std::stop_token& stop, Epoch epoch,
                                                                     Duration longest) {
  std::unique_lock lock(mutex_);
  const bool has_come = has_resigned_.wait_for(lock, stop, longest,
                                               [&] { return resignation_ && resignation_->epoch == epoch; });
  return has_come ? std::exchange(resignation_, std::nullopt) : std::nullopt;
}

void Leadership::tell(net::Callback news) {
  ++unheard_;
  loop_.post([this, news = std::move(news)] {
    --unheard_;
    news();
  });
}

bool Leadership::is_loop_stuck() const { return unheard_.load() * turn_ > kLongestStall; }

void Leadership::run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "lease");
  for (; !stop.stop_requested(); await_resignation(stop, Epoch{}, turn_)) {
    if (is_loop_stuck()) continue;
    const Result<store::Lease::Sighting> sighting = lease_.look(agents_);
    if (!sighting) {
      tell(std::bind_front(hooks_.on_no_lease, sighting.error()));
    } else if (sighting->is_ours) {
      lead(stop);
    } else {
      tell(std::bind_front(hooks_.on_other_leader, sighting->leader, lease_.location(directory_)));
    }
  }
}

void Leadership::lead(const std::stop_token& stop) {
  std::stop_source tenure;
  const store::Location location = lease_.location(directory_, tenure.get_token());
  const auto end_tenure = [&](const Error& cause) {
    tell(std::bind_front(hooks_.on_no_lease, cause));
    tenure.request_stop();
  };
  tell(std::bind_front(hooks_.on_acquired, location));

  std::optional<Resignation> resignation;
  while (!resignation && !stop.stop_requested()) {
    const Result<store::Lease::Roll> roll = lease_.renew(is_private_);
    if (!roll) return end_tenure(roll.error());
    tell(std::bind_front(hooks_.on_renewed, *roll));
    resignation = await_resignation(stop, location.epoch, turn_);
    if (is_loop_stuck()) resignation = {location.epoch, {}, fail("its event loop was stuck").value()};
  }
  if (!resignation) return;
  end_tenure(resignation->cause);
  std::ignore = lease_.resign(resignation->successor);  // Otherwise it lapses.
  if (resignation->successor.empty()) await_resignation(stop, Epoch{}, kPauseAfterFailure);
}

}  // namespace allot::controller

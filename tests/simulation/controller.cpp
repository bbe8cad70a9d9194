// A controller's life, its lease, and its commits.

#include "simulation/controller.h"

#include "simulation/cluster.h"

namespace allot::simulation {
namespace {

constexpr int kBeatsThatAControllerWaits = 5;

const std::string* node_at_stake(const std::vector<core::Effect>& effects) {
  for (const core::Effect& effect : effects) {
    if (const auto* launch = std::get_if<core::LaunchEffect>(&effect)) return &launch->node;
    if (const auto* fence = std::get_if<core::RunFence>(&effect)) return &fence->node;
  }
  return nullptr;
}

}  // namespace

Controller::Controller(Cluster& cluster, std::size_t index)
    : cluster_(cluster),
      world_(cluster.world),
      index_(index),
      name_(fmt::format("c{}", index + 1)),
      process_(world_) {}

void Controller::start() {
  is_running_ = true;
  tick();
}

void Controller::crash(Duration absence) {
  if (!std::exchange(is_running_, false)) return;
  const bool is_with_its_host = world_.one_in(3);
  world_.say(name_, "crashes{}", is_with_its_host ? " with its host" : "");
  process_.kill();
  term_.reset();
  for (const Peer& peer : std::exchange(peers_, {})) {
    if (is_with_its_host) peer.link->sever();
    peer.link->close(Link::kController);
  }
  world_.after(absence, [this] { start(); });
}

void Controller::pause(Duration length) {
  world_.say(name_, "is paused for {} ms", length.count());
  if (is_running_) process_.pause(length);
}

void Controller::cut_off_from_store(Duration length) {
  world_.say(name_, "cannot reach the store for {} ms", length.count());
  cut_off_until_ = std::max(cut_off_until_, world_.now() + length);
}

void Controller::set_clock(Duration forward) {
  world_.say(name_, "has its clock moved by {} ms", forward.count());
  clock_offset_ += forward;
}

void Controller::take_over() {
  if (is_running_ && !process_.is_paused() && !term_ && cut_off_until_ <= world_.now()) lead();
}

Time Controller::wall_time() const { return world_.true_time() + clock_offset_; }

// One that is cut off from the store carries on for as long as that lasts, which a real one would not.
void Controller::tick() {
  process_.after(1s, [this] { tick(); });
  for (const Peer& peer : std::vector(peers_)) {
    if (peer.link->count_silence(Link::kController) >= kBeatsThatAControllerWaits)
      drop(*peer.link, std::chrono::seconds{kBeatsThatAControllerWaits});
  }
  if (cut_off_until_ > world_.now()) return;
  if (term_ && !cluster_.store.renew(term_->epoch)) step_down("the lease is another's");
  if (!term_ && cluster_.store.is_free_for(index_)) lead();
  if (term_ && term_->clock_offset != clock_offset_) nudge();
}

void Controller::lead() {
  core::Site site = installation_of(cluster_.variant).site;
  if (world_.one_in(8)) site.most_decoded = 0;
  term_ = std::make_unique<Term>(site);
  term_->epoch = cluster_.store.acquire(index_);
  term_->last_commit = cluster_.store.last_commit();
  term_->clock_offset = clock_offset_;
  world_.say(name_, "leads with epoch {}", raw(term_->epoch));
  world_.count("epochs");
  for (const auto& [name, value] : cluster_.store.records()) {
    const Result<> restored = term_->core.restore(name.first, name.second, value);
    if (!restored) return world_.require(false, "lost", "{}", restored.error().message);
  }
  term_->core.restored(wall_time());
  term_->core.take_charge(wall_time(), term_->epoch);
  resync_all();
  nudge();
}

void Controller::step_down(std::string_view cause) {
  world_.say(name_, "steps down: {}", cause);
  term_.reset();
  for (Peer& peer : peers_) send_standby(peer);
}

void Controller::later_in_term(Duration delay, Action action) {
  process_.after(delay, [this, epoch = term_->epoch, action = std::move(action)] {
    if (term_ && term_->epoch == epoch) action();
  });
}

Time Controller::now() {
  const Duration jump = clock_offset_ - std::exchange(term_->clock_offset, clock_offset_);
  if (jump != Duration{}) {
    term_->core.clock_was_set(jump, wall_time());
    term_->timer_due = kNever;
  }
  return wall_time();
}

void Controller::nudge() {
  if (std::exchange(term_->is_turn_posted, true)) return;
  later_in_term(0ms, [this] {
    term_->is_turn_posted = false;
    turn();
  });
}

void Controller::turn() {
  Term& term = *term_;
  const Time time = now();
  if (term.core.next_wake() <= time) term.core.advance(time);
  if (const Time wake = term.core.next_wake(); wake < term.timer_due) {
    term.timer_due = wake;
    later_in_term(wake <= time ? 0ms : wake - time, [this, wake] {
      if (term_->timer_due == wake) term_->timer_due = kNever;
      nudge();
    });
  }
  if (term.committing) return;
  Held held{term.core.take_effects(), std::exchange(term.next_replies, {})};
  if (!term.core.has_changes()) return release(held);
  term.committing = std::move(held);
  commit();
  if (world_.has(Flaw::acts_before_commit)) release(std::exchange(*term.committing, {}));
}

// Once sent, a commit reaches the store even if the controller dies.
void Controller::commit() {
  pb::Commit changes = term_->core.take_changes();
  changes.set_number(term_->last_commit + 1);
  Duration delay = std::max(cut_off_until_ - world_.now(), 0ms) + world_.between(1ms, 4ms);
  if (world_.strikes("syncs slow", 25)) delay += world_.between(50ms, 2s);
  world_.after(delay, [this, epoch = term_->epoch, changes = std::move(changes)] {
    const Result<> stored = cluster_.store.append(changes);
    if (!term_ || term_->epoch != epoch) return;
    later_in_term(world_.between(1ms, 4ms), [this, stored] { finish_commit(stored); });
    if (const std::string* node = stored && trap_ ? node_at_stake(term_->committing->effects) : nullptr)
      std::exchange(trap_, {})(std::string(*node));
  });
}

void Controller::finish_commit(const Result<>& stored) {
  if (!stored && !world_.has(Flaw::survives_failed_commit)) return step_down(stored.error().message);
  ++term_->last_commit;
  const Held held = std::move(*std::exchange(term_->committing, std::nullopt));
  if (stored) release(held);
  nudge();
}

void Controller::release(const Held& held) {
  for (const core::Effect& effect : held.effects) perform(effect);
  for (const Action& reply : held.replies) reply();
}

void Controller::perform(const core::Effect& effect) {
  pb::ControllerMessage message;
  if (const auto* launch = std::get_if<core::LaunchEffect>(&effect)) {
    *message.mutable_launch() = launch->decoded();
    order(launch->node, message);
  } else if (const auto* forget = std::get_if<core::Forget>(&effect)) {
    *message.mutable_control() = forget->control();
    order(forget->node, message);
  } else if (const auto* control = std::get_if<pb::Control>(&effect)) {
    *message.mutable_control() = *control;
    order(control->node(), message);
  } else if (const auto* mark = std::get_if<core::NewLink>(&effect)) {
    term_->gate.pass(*mark);
  } else if (const auto* hook = std::get_if<core::RunHook>(&effect)) {
    run_hook(hook->ref);
  } else if (const auto* fence = std::get_if<core::RunFence>(&effect)) {
    run_fence(*fence);
  } else if (const auto* notice = std::get_if<core::Notice>(&effect)) {
    world_.say(name_, "logs: {}", notice->text);
  }
}

void Controller::run_hook(const core::HookRef& hook) {
  later_in_term(world_.between(1ms, 1s), [this, hook] {
    const Result<> outcome = world_.strikes("hooks failed", 40) ? fail("exit 1") : Result<>();
    term_->core.hook_ended(hook, outcome, now());
    nudge();
  });
}

// The program outlives its controller, and may fail after it has taken the machine down.
void Controller::run_fence(const core::RunFence& fence) {
  nudge();
  if (!term_->core.confirm_fence(fence.node, now())) return;
  world_.say(name_, "runs FenceProgram for {}", fence.node);
  world_.count("fences");
  const bool fails = world_.strikes("fences failed", 3);
  const Duration strikes_after = world_.between(1ms, fence.timeout);
  if ((!fails || world_.one_in(4)) && !world_.has(Flaw::fence_kills_nothing)) {
    world_.after(strikes_after, [this, node = fence.node] {
      cluster_.referee.fenced(node);
      cluster_.machine_named(node).power_cycle(world_.between(2s, 15s));
    });
  }
  later_in_term(world_.between(strikes_after, fence.timeout), [this, node = fence.node, fails] {
    term_->core.fence_ended(node, fails ? fail("exit 1") : Result<>(), now());
    nudge();
  });
}

}  // namespace allot::simulation

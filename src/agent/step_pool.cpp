#include "agent/step_pool.h"

#include <sys/socket.h>

#include <array>

#include "base/log.h"
#include "base/process.h"
#include "step/system.h"

namespace allot::agent {
namespace {

constexpr std::size_t kStepNameBytes = 8;
constexpr std::size_t kReadySteps = 2;  // For a job and its first srun.
constexpr std::chrono::seconds kTidyDelay{2};

}  // namespace

StepPool::StepPool(net::EventLoop& loop, const step::Spool& spool, std::string program, Handlers handlers)
    : loop_(loop),
      spool_(spool),
      program_(std::move(program)),
      handlers_(std::move(handlers)),
      tidy_timer_(loop) {}

Result<std::string> StepPool::acquire() {
  tidy_later();
  if (idle_.empty()) return spawn();
  std::string name = std::move(idle_.back());
  idle_.pop_back();
  return name;
}

void StepPool::attach(const std::string& name, Fd socket) { connect(name, std::move(socket), false); }

void StepPool::send(const std::string& name, const pb::StepOrder& order) {
  if (const auto link = links_.find(name); link != links_.end()) {
    link->second.connection->send(order.SerializeAsString());
  }
}

void StepPool::release(const std::string& name) {
  const auto link = links_.find(name);
  if (link == links_.end() || !link->second.reusable) return dismiss(name);
  idle_.push_back(name);
  tidy_later();
}

void StepPool::dismiss(const std::string& name) { links_.erase(name); }

void StepPool::keep_ready() {
  tidy_due_ = false;
  for (; idle_.size() > kReadySteps; idle_.pop_back()) dismiss(idle_.back());
  while (idle_.size() < kReadySteps) {
    auto name = spawn();
    if (!name) return log::error("{}", name.error().message);
    idle_.push_back(std::move(*name));
  }
}

Result<std::string> StepPool::spawn() {
  ALLOT_ASSIGN(std::string name, step::random_hex(kStepNameBytes));
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail_errno("cannot make a socket for allot-step");
  }
  Fd ours(ends[0]);
  const Fd theirs(ends[1]);
  ALLOT_TRY(spawn_detached({.words = {program_, spool_.path(), name}, .passed = theirs.get()}));
  connect(name, std::move(ours), true);
  return name;
}

void StepPool::connect(const std::string& name, Fd socket, bool reusable) {
  Link& link = links_[name] = {net::adopt_socket(loop_, std::move(socket)), reusable};
  link.connection->start({
      .on_frame =
          [this, name](std::string_view frame) {
            pb::StepOutcome outcome;
            if (!step::parse_message(frame, outcome)) return disconnect(name);
            handlers_.on_outcome(name, outcome);
          },
      .on_close = [this, name](const Error& /*cause*/) { disconnect(name); },
  });
}

void StepPool::disconnect(const std::string& name) {
  links_.erase(name);
  if (std::erase(idle_, name) == 0) return handlers_.on_disconnect(name);
  spool_.remove_step(name);
}

void StepPool::tidy_later() {
  if (!std::exchange(tidy_due_, true)) tidy_timer_.start(kTidyDelay, [this] { keep_ready(); });
}

}  // namespace allot::agent

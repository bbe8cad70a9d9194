#include "controller/shared_registry.h"

#include "base/limits.h"

namespace allot::controller {
namespace {

constexpr std::size_t kMostMotions = 1024;
constexpr std::size_t kMostMotionBytes = 128 * limits::kMiB;

}  // namespace

Result<> join_registry(core::Core& core, store::Commons& commons) {
  const model::RegistryPlace place = core.registry_place();
  for (;;) {
    ALLOT_ASSIGN(const store::Commons::Footing footing, commons.footing_of(core.registry_place()));
    if (footing.kind != store::Commons::Footing::follows) core.follow_deeds_of(footing.origin);
    ALLOT_ASSIGN(const std::vector<pb::Deed> deeds, commons.deeds_after(core.registry_place().cursor));
    if (footing.kind == store::Commons::Footing::founds && !deeds.empty()) break;
    for (const pb::Deed& deed : deeds) ALLOT_TRY(core.take_deed(deed, wall_clock()));
    if (!deeds.empty()) continue;

    const std::optional<pb::Deed> joining = core.propose_joining();
    if (!joining) return {};
    ALLOT_ASSIGN(const bool is_published, commons.publish(*joining, place));
    if (is_published) return core.take_deed(*joining, wall_clock());
    if (joining->is_whole()) break;
  }
  return fail("another cluster has just begun the shared registry");
}

Result<> SharedRegistry::submit(Motion motion) {
  if (motions_.size() >= kMostMotions || bytes_ + motion.bytes > kMostMotionBytes)
    return fail(Fault::busy, "too many changes await the shared registry");
  bytes_ += motion.bytes;
  motions_.push_back(std::move(motion));
  catch_up();
  return {};
}

void SharedRegistry::forget_all() {
  motions_.clear();
  bytes_ = 0;
  is_busy_ = is_behind_ = false;
}

void SharedRegistry::catch_up() {
  is_behind_ = true;
  if (!is_busy_) carry_on();
}

void SharedRegistry::carry_on() {
  is_busy_ = true;
  if (!std::exchange(is_behind_, false)) return propose_next();
  line_.run([cursor = pipeline_.core()->registry_place().cursor](
                store::Commons& commons) { return commons.deeds_after(cursor); },
            [this](const Result<std::vector<pb::Deed>>& deeds) {
              if (!deeds->empty()) is_behind_ = true;
              if (!take_deeds(*deeds)) return;
              deeds->empty() ? propose_next() : carry_on();
            });
}

bool SharedRegistry::take_deeds(std::span<const pb::Deed> deeds) {
  for (const pb::Deed& deed : deeds) {
    if (const Result<> taken = pipeline_.core()->take_deed(deed, pipeline_.now()); !taken) {
      on_failure_(taken.error());
      return false;
    }
    pipeline_.nudge();
  }
  return true;
}

// One that makes no deed still takes a turn on the line, so that a run of them cannot hold up the loop.
void SharedRegistry::propose_next() {
  if (motions_.empty()) {
    is_busy_ = false;
    if (is_behind_) carry_on();
    return;
  }
  std::optional<pb::Deed> proposed = motions_.front().propose(*pipeline_.core(), pipeline_.now());
  pipeline_.nudge();
  if (!proposed) {
    settle_first();
    is_behind_ = is_behind_ || !motions_.empty();
    return carry_on();
  }
  const auto deed = std::make_shared<const pb::Deed>(std::move(*proposed));
  line_.run([deed](store::Commons& commons) { return commons.publish(*deed); },
            [this, deed](const Result<bool>& is_published) {
              if (!*is_published) {
                is_behind_ = true;
              } else if (take_deeds({deed.get(), 1})) {
                settle_first();
              } else {
                return;
              }
              carry_on();
            });
}

void SharedRegistry::settle_first() {
  const Motion motion = std::move(motions_.front());
  motions_.pop_front();
  bytes_ -= motion.bytes;
  if (motion.on_settled) motion.on_settled();
}

}  // namespace allot::controller

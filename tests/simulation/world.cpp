#include "simulation/world.h"

#include <algorithm>

namespace allot::simulation {

void World::after(Duration delay, Action action) {
  events_.push_back({now_ + delay, ++events_made_, std::move(action)});
  std::ranges::push_heap(events_, std::greater{});
}

void World::run_until(Duration end) {
  constexpr std::uint64_t kMostEvents = 1'000'000;
  while (!outcome_.violation && !events_.empty() && events_.front().due <= end) {
    std::ranges::pop_heap(events_, std::greater{});
    const Event event = std::move(events_.back());
    events_.pop_back();
    now_ = event.due;
    event.action();
    count("steps");
    require(events_made_ < kMostEvents, "stuck", "something spins");
  }
  now_ = end;
}

bool World::strikes(std::string_view fault, std::size_t one_in_so_many) {
  if (is_calm_ || !one_in(one_in_so_many)) return false;
  count(fault);
  say("fault", "{}", fault);
  return true;
}

void World::absorb(std::string_view bytes) {
  constexpr std::uint64_t kMixer = 0x9e37'79b9'7f4a'7c15;
  outcome_.digest = (outcome_.digest + static_cast<std::uint64_t>(now_.count())) * kMixer ^
                    std::hash<std::string_view>{}(bytes);
}

void World::write(std::string_view who, std::string_view text) {
  absorb(who);
  absorb(text);
  if (plan_.trace != nullptr)
    fmt::print(plan_.trace, "{:4}.{:03} {:<6} {}\n", now_.count() / 1000, now_.count() % 1000, who, text);
}

void Process::after(Duration delay, Action action) { post(delay, false, std::move(action)); }
void Process::take_input(Action action) { post(0ms, true, std::move(action)); }

void Process::post(Duration delay, bool is_input, Action action) {
  world_.after(delay, [this, life = life_, is_input, action = std::move(action)] {
    if (life != life_) return;
    is_paused_ ? void(held_.emplace_back(is_input, action)) : action();
  });
}

void Process::kill() {
  ++life_;
  is_paused_ = false;
  held_.clear();
}

void Process::pause(Duration length) {
  if (std::exchange(is_paused_, true)) return;
  world_.after(length, [this, life = life_] {
    if (life != life_) return;
    is_paused_ = false;
    for (auto& [is_input, action] : std::exchange(held_, {}))
      post(is_input ? 0ms : world_.between(0ms, 100ms), is_input, std::move(action));
  });
}

}  // namespace allot::simulation

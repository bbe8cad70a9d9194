#include "net/log_ration.h"

#include <utility>

namespace allot::net {

void LogRation::write(log::Level level, std::string_view line) {
  constexpr std::size_t kLinesEachMinute = 100;
  const log::Level granted = ++count_ <= kLinesEachMinute ? level : log::Level::debug;
  if (log::enabled(granted)) log::write(granted, line);
  if (count_ > 1) return;
  minute_.start(std::chrono::minutes{1}, [this] {
    const std::size_t count = std::exchange(count_, 0);
    if (count > kLinesEachMinute) log::warning("{} {} in a minute", count, what_);
  });
}

}  // namespace allot::net

#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/log.h"
#include "net/event_loop.h"

namespace allot::net {

// Logs a kind of line that may come by the thousand. After the first hundred in a minute the rest are logged
// at the debug level, and counted in one line when the minute is over.
class LogRation {
 public:
  // `what` follows the count: "agents were lost".
  LogRation(EventLoop& loop, std::string what) : what_(std::move(what)), minute_(loop) {}

  void write(log::Level level, std::string_view line);

 private:
  std::string what_;
  std::size_t count_ = 0;
  Timer minute_;
};

}  // namespace allot::net

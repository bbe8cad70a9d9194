#pragma once

#include <functional>
#include <optional>

#include "base/file.h"
#include "base/result.h"

namespace allot::step {

// Work that may wait for long, done in a forked copy of this process. The copy is handed to init at once, so
// it is nobody's to reap, and neither it nor anything that it starts is among this process's descendants.
class Errand {
 public:
  // The copy's end.
  class Link {
   public:
    explicit Link(int socket) : socket_(socket) {}

    // Readable once the errand has been stopped or destroyed, or the process that started it has died.
    int descriptor() const { return socket_; }
    bool await_stop(int milliseconds) const;  // -1 is no limit.

    void report(const Result<>& verdict) const;  // Ahead of the last one, which the work returns.

   private:
    int socket_;
  };

  using Work = std::function<Result<>(const Link&)>;

  // `prepare` runs first, while the copy still has this process's descriptors. `work` has none of them, a
  // umask of 022, and every signal but SIGALRM blocked. For the instant of the call, this process is no
  // subreaper.
  static Result<Errand> start(const Work& work, const std::function<Result<>()>& prepare = {});

  // The same while a job's processes run, whose orphans must not escape in that instant. The copy is a
  // grandchild of this process's parent, which must reap unasked. This process must have its signals blocked.
  static Result<Errand> start_aside(const Work& work);

  int descriptor() const { return socket_.get(); }  // Readable when there is a verdict.

  // The next one, if it has come. Once the copy is gone, there is always a failure.
  std::optional<Result<>> verdict() const;

  void stop() const;

 private:
  explicit Errand(Fd socket) : socket_(std::move(socket)) {}

  Fd socket_;
};

}  // namespace allot::step

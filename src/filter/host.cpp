#include "filter/host.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <mutex>
#include <thread>

#include "base/log.h"
#include "base/process.h"
#include "base/text.h"
#include "filter/script.h"
#include "filter/wire.h"
#include "model/selector.h"

namespace allot::filter {
namespace {

class Host {
 public:
  Host(std::string path, std::size_t memory_bytes)
      : script_(std::move(path), memory_bytes, [this](const pb::Request& query) { return ask(query); }) {}

  // Lasts until the controller hangs up, as it does when the script's time is over, or dies.
  [[noreturn]] void run() {
    std::thread([this] { serve(); }).detach();
    pollfd hang_up{wire_.descriptor(), POLLRDHUP, 0};
    while (poll(&hang_up, 1, -1) <= 0) {
    }
    pb::FilterMessage last_words;
    last_words.set_stopped_at_line(script_.line());
    if (sending_.try_lock())
      std::ignore = wire_.send(last_words, std::chrono::steady_clock::now() + std::chrono::seconds{1});
    kill(-getpid(), SIGKILL);  // With the commands that the script has started.
    _exit(1);
  }

 private:
  void serve() {
    for (pb::FilterCall call; wire_.receive(call);) {
      pb::FilterMessage message;
      *message.mutable_ruling() = script_.rule(std::move(call));
      std::fflush(nullptr);
      if (const Result<> sent = send(message); !sent) {
        message.mutable_ruling()->Clear();
        *message.mutable_ruling()->mutable_refusal() = model::to_failure(sent.error());
        std::ignore = send(message);
      }
      call = {};
    }
  }

  Result<> send(const pb::FilterMessage& message) {
    const std::scoped_lock lock(sending_);
    return wire_.send(message);
  }

  Result<pb::Reply> ask(const pb::Request& query) {
    pb::FilterMessage message;
    *message.mutable_query() = query;
    ALLOT_TRY(send(message));
    pb::Reply reply;
    while (!wire_.receive(reply)) pause();  // The other thread is ending the process.
    if (reply.has_failure()) return Failed(model::to_error(reply.failure()));
    return reply;
  }

  Wire wire_{Fd(kPassedDescriptor)};
  std::mutex sending_;
  Script script_;
};

}  // namespace

Result<> host_script(std::span<const std::string> arguments) {
  const auto memory_bytes = arguments.size() == 4 ? parse_number<std::size_t>(arguments[2]) : std::nullopt;
  if (!memory_bytes || fcntl(kPassedDescriptor, F_SETFD, FD_CLOEXEC) != 0)
    return fail("{} is for the controller's own use", kHostArgument);
  log::set_level(static_cast<log::Level>(parse_number<int>(arguments[3]).value_or(0)));
  dup2(STDERR_FILENO, STDOUT_FILENO);  // What the script prints goes to the log.
  prctl(PR_SET_NAME, "job_submit.lua");
  Host(arguments[1], *memory_bytes).run();
}

}  // namespace allot::filter

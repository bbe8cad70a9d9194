#include "cli/client.h"

#include <poll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <thread>

#include "base/limits.h"
#include "base/text.h"
#include "base/unix_address.h"
#include "base/version.h"
#include "cli/terminal.h"
#include "model/request.h"
#include "model/selector.h"

namespace allot::cli {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr std::chrono::seconds kDefaultPatience = 30s;
constexpr std::chrono::seconds kLeastReplyWait = 1s;  // So that the last try is a fair one.

std::string variable_or(const char* name, const char* fallback) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : fallback;
}

std::chrono::seconds patience_from_environment() {
  const auto seconds = parse_number<std::uint32_t>(variable_or("ALLOT_TIMEOUT", ""));
  return seconds ? std::chrono::seconds{*seconds} : kDefaultPatience;
}

Result<std::string> new_request_key() {
  std::string key(16, '\0');
  if (TEMP_FAILURE_RETRY(getrandom(key.data(), key.size(), 0)) < 0) return fail_errno("getrandom");
  return key;
}

bool await_socket(int socket, short event, Clock::time_point deadline) {
  pollfd watched{socket, event, 0};
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
  const int timeout = deadline == Clock::time_point::max() ? -1 : static_cast<int>(std::max<long>(left, 0));
  return TEMP_FAILURE_RETRY(poll(&watched, 1, timeout)) > 0;
}

}  // namespace

Client::Client() : Client(patience_from_environment()) {}

Client::Client(std::chrono::seconds patience)
    : Client(variable_or("ALLOT_SOCKET", "/run/allot/agent.sock"), patience) {}

Client::Client(std::string socket_path, std::chrono::seconds patience)
    : socket_path_(std::move(socket_path)), patience_(std::min(patience, limits::kLongestRetry)) {}

Result<> Client::connect() {
  ALLOT_ASSIGN(const auto address, UnixAddress::of(socket_path_));
  Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!socket) return fail_errno("socket");
  if (::connect(socket.get(), address.get(), address.size()) != 0) {
    const bool absent = errno == ENOENT;
    Error error =
        fail(Fault::unreachable, "no agent answers at {}", fail_errno(socket_path_).value().message).value();
    if (absent) {  // No agent has run here, so waiting would not help.
      error = {Fault::other, error.message + "; for a local cluster, run: allot up && eval \"$(allot env)\""};
    }
    return Failed(std::move(error));
  }
  socket_ = std::move(socket);
  decoder_ = {};
  return {};
}

Result<pb::Reply> Client::exchange(const std::string& frame, Deadline deadline) {
  if (!socket_) ALLOT_TRY(connect());
  Fd socket = std::move(socket_);  // Kept for the next request only if this one is answered.
  for (std::string_view unsent = frame; !unsent.empty();) {
    const ssize_t sent = send(socket.get(), unsent.data(), unsent.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      unsent.remove_prefix(static_cast<std::size_t>(sent));
    } else if (errno != EAGAIN || !await_socket(socket.get(), POLLOUT, deadline)) {
      return fail(Fault::unreachable, "the agent did not take the request");
    }
  }
  std::array<char, 65536> chunk;
  while (await_socket(socket.get(), POLLIN, deadline)) {
    const ssize_t count = read(socket.get(), chunk.data(), chunk.size());
    if (count <= 0) return fail(Fault::outcome_unknown, "the agent closed the connection");
    decoder_.feed({chunk.data(), static_cast<std::size_t>(count)});
    ALLOT_ASSIGN(const auto bytes, decoder_.next());
    if (!bytes) continue;
    pb::Reply reply;
    if (!reply.ParseFromArray(bytes->data(), static_cast<int>(bytes->size())))
      return fail("unreadable reply");
    socket_ = std::move(socket);
    if (reply.has_failure()) return Failed(model::to_error(reply.failure()));
    return reply;
  }
  return fail(Fault::outcome_unknown, "no answer came in time");
}

Result<pb::Reply> Client::call(pb::Request request) {
  request.set_version(kProtocolVersion);
  if (model::is_change(request)) {
    ALLOT_ASSIGN(*request.mutable_key(), new_request_key());
  }
  std::string frame;
  append_frame(frame, request.SerializeAsString());

  const Deadline give_up = request.has_job_wait() ? Deadline::max() : Clock::now() + patience_;
  bool may_have_acted = false;
  for (auto pause = 5ms;; pause = std::min(pause * 2, 250ms)) {
    auto reply = exchange(frame, std::max(give_up, Clock::now() + kLeastReplyWait));
    if (reply) return reply;
    const Fault fault = reply.error().fault;
    may_have_acted |= fault == Fault::outcome_unknown && request.has_key();
    const bool passing =
        fault == Fault::unreachable || fault == Fault::outcome_unknown || fault == Fault::busy;
    const bool answered = !passing && fault != Fault::other;
    if (answered || (!passing && !may_have_acted)) return reply;
    if (Clock::now() + pause >= give_up) {
      if (!may_have_acted) return reply;
      return fail(Fault::outcome_unknown,
                  "the outcome is unknown: the request was sent, and no answer came within {} s. Look at the "
                  "queue before you repeat it",
                  patience_.count());
    }
    std::this_thread::sleep_for(pause);
  }
}

Result<> Client::for_each_page(pb::Request request, const std::function<void(pb::Reply&)>& take) {
  for (bool more = true; more;) {
    ALLOT_ASSIGN(pb::Reply reply, call(request));
    const pb::JobPage& jobs = reply.job_page();
    more = jobs.has_cursor() || jobs.has_history_cursor() || reply.node_page().has_cursor();
    if (jobs.has_cursor()) request.mutable_job_query()->set_cursor(jobs.cursor());
    if (jobs.has_history_cursor()) request.mutable_history_query()->set_cursor(jobs.history_cursor());
    if (reply.node_page().has_cursor()) request.mutable_node_query()->set_cursor(reply.node_page().cursor());
    take(reply);
  }
  return {};
}

Result<> require_cluster(Client& client, std::string_view choice) {
  if (choice.empty()) return {};
  pb::Request request;
  request.mutable_cluster_query();
  ALLOT_ASSIGN(const pb::Reply reply, client.call(request));
  return check_cluster_choice(choice, reply.cluster());
}

}  // namespace allot::cli

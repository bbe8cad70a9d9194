#include "cli/client.h"

#include <sys/random.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/limits.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/terminal.h"
#include "model/request.h"
#include "model/selector.h"

namespace allot::cli {
namespace {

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

bool awaits_event(const pb::Request& request) {
  return request.has_job_wait() || request.has_archive() || request.create_step().may_wait() ||
         request.watch().until() != pb::Watch::NOW;
}

}  // namespace

Client::Client() : Client(patience_from_environment()) {}

Client::Client(std::chrono::seconds patience)
    : Client(variable_or("ALLOT_SOCKET", "/run/allot/agent.sock"), patience) {}

Client::Client(std::string socket_path, std::chrono::seconds patience)
    : socket_path_(std::move(socket_path)), patience_(std::min(patience, limits::kLongestRetry)) {}

void Client::start(pb::Request request) {
  if (call_) hang_up();
  Call& call = call_.emplace(Call{});
  request.set_version(kProtocolVersion);
  if (!sibling_.empty()) request.set_cluster(sibling_);
  call.changes = model::is_change(request);
  if (call.changes) {
    auto key = new_request_key();
    if (!key) {
      call.outcome = Failed(std::move(key.error()));
      return;
    }
    request.set_key(std::move(*key));
  }
  call.request = request.SerializeAsString();
  call.give_up = awaits_event(request) ? kNoDeadline : SteadyClock::now() + patience_;
  begin_try();
}

void Client::begin_try() {
  if (!channel_) {
    auto opened = Channel::open(socket_path_);
    if (!opened) return end_try(std::move(opened.error()));
    channel_ = std::move(*opened);
  }
  call_->is_trying = true;
  call_->next = std::max(call_->give_up, SteadyClock::now() + kLeastReplyWait);
  channel_->queue(call_->request);
  channel_->flush();  // If this fails, so does the next.
}

Result<std::optional<pb::Reply>> Client::continue_try() {
  const bool is_late = SteadyClock::now() >= call_->next;
  if (!channel_->flush() || (is_late && channel_->has_unsent()))
    return fail(Fault::unreachable, "the agent did not take the request");
  if (channel_->has_unsent()) return std::nullopt;
  if (!channel_->receive()) return fail(Fault::outcome_unknown, "the agent closed the connection");
  ALLOT_ASSIGN(const auto bytes, channel_->next());
  if (!bytes && is_late) return fail(Fault::outcome_unknown, "no answer came in time");
  if (!bytes) return std::nullopt;
  pb::Reply reply;
  if (!reply.ParseFromArray(bytes->data(), static_cast<int>(bytes->size()))) return fail("unreadable reply");
  const bool is_refusal = reply.has_failure() || !reply.outcomes().failures().empty();
  for (const std::string& note : reply.notes()) report_note(note, is_refusal);
  return reply;
}

// Gives the call its outcome, or sets the time of another try.
void Client::end_try(Error error) {
  Call& call = *call_;
  call.is_trying = false;
  const Fault fault = error.fault;
  call.may_have_acted |= fault == Fault::outcome_unknown && call.changes;
  const bool passing = fault == Fault::unreachable || fault == Fault::outcome_unknown || fault == Fault::busy;
  const bool answered = !passing && fault != Fault::other;
  call.next = SteadyClock::now() + call.pause;
  call.pause = std::min(call.pause * 2, 250ms);
  if (answered || (!call.may_have_acted && (!passing || call.next >= call.give_up))) {
    call.outcome = Failed(std::move(error));
  } else if (call.next >= call.give_up) {
    call.outcome =
        fail(Fault::outcome_unknown,
             "the outcome is unknown: the request was sent, and no answer came within {} s. Look at "
             "the queue before you repeat it",
             patience_.count());
  } else {
    call.obstacle = std::move(error.message);
  }
}

void Client::prepare(Poller& poller) const {
  if (!call_) return;
  if (call_->is_trying) channel_->prepare(poller);
  poller.wake_by(call_->outcome ? Deadline{} : call_->next);
}

std::optional<Result<pb::Reply>> Client::advance() {
  if (!call_) return std::nullopt;
  if (call_->is_trying) {
    auto reply = continue_try();
    if (!reply) {
      channel_.reset();
      end_try(std::move(reply.error()));
    } else if (*reply && (*reply)->has_failure()) {
      Error error = model::to_error((*reply)->failure());
      // The controller's own refusal is final, even if it has no fault of its own.
      if (error.fault == Fault::other && call_->give_up == kNoDeadline) call_->may_have_acted = false;
      end_try(std::move(error));
    } else if (*reply) {
      call_->outcome = std::move(**reply);
    }
  } else if (!call_->outcome && SteadyClock::now() >= call_->next) {
    begin_try();
  }
  if (!call_->outcome) return std::nullopt;
  Result<pb::Reply> outcome = std::move(*call_->outcome);
  call_.reset();
  return outcome;
}

void Client::hang_up() {
  call_.reset();
  channel_.reset();
}

Result<pb::Reply> Client::await_outcome() {
  for (;;) {
    Poller poller;
    prepare(poller);
    poller.wait();
    if (auto outcome = advance()) return std::move(*outcome);
  }
}

pb::Request brief_cluster_query() {
  pb::Request request;
  request.mutable_cluster_query()->set_without_capacity(true);
  return request;
}

Result<bool> is_operator(Client& client) {
  ALLOT_ASSIGN(const pb::Reply reply, client.call(brief_cluster_query()));
  return reply.cluster_view().caller_is_privileged();
}

Result<std::optional<std::string>> drop_forbidden_priority(Client& client, pb::Submit& submit) {
  std::vector<pb::JobRequest*> favoured{submit.mutable_request()};
  for (pb::JobRequest& component : *submit.mutable_components()) favoured.push_back(&component);
  std::erase_if(favoured, [](const pb::JobRequest* each) { return each->priority() == 0; });
  if (favoured.empty()) return std::nullopt;
  ALLOT_ASSIGN(const bool may_set, is_operator(client));
  if (may_set) return std::nullopt;
  for (pb::JobRequest* each : favoured) each->clear_priority();
  return "--priority is ignored: only an operator may set it";
}

}  // namespace allot::cli

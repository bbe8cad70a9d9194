// Clients' requests, from the agent that relays one, through the fair queue, to its turn.

#include "base/limits.h"
#include "base/version.h"
#include "controller/controller.h"
#include "model/wire_fields.h"

namespace allot::controller {
namespace {

constexpr std::size_t kMostStreamsOnALink = 100'000;

// Of the requests that await the name service, each counted as at least kLeastRequestBytes.
constexpr std::size_t kMostBytesAwaitingAccounts = 256 * limits::kMiB;
constexpr std::size_t kLeastRequestBytes = 4096;

// After this the loop attends to heartbeats, results and commits.
constexpr Nanos kTurnOfRequests = std::chrono::milliseconds{1};

// No read is served for a link that has more to send, so that little stands before a launch or a job's id.
constexpr std::size_t kMostUnsentForReads = limits::kMiB / 2;

// History serves queries in order of arrival, so each user may have only a few there.
constexpr int kMostHistoryQueriesOfAUser = 4;

// The number of its body's field. Decoding waits for its turn, since its sender is charged for that.
int peek_kind(const std::string& request) {
  int kind = 0;
  int fields = 0;
  model::visit_fields(request, [&](const model::WireField& field) {
    kind = static_cast<int>(field.number);
    return (kind == pb::Request::kVersionFieldNumber || kind == pb::Request::kKeyFieldNumber) && ++fields < 3;
  });
  return kind;
}

// Those whose answers may be long. sdiag's is not among them, so that its sender can see why the rest wait.
bool is_read(int kind) {
  using enum pb::Request::BodyCase;
  constexpr std::array kReads{kJobQuery,         kNodeQuery,  kClusterQuery, kScriptQuery, kWhyQuery,
                              kRegistryQuery,    kShareQuery, kLimitsQuery,  kUsageQuery,  kHistoryQuery,
                              kTransactionQuery, kEventQuery, kWorkQuery,    kPlanQuery};
  return std::ranges::find(kReads, kind) != kReads.end();
}

Result<> read_request(const std::string& bytes, int claimed_kind, pb::Request& request) {
  if (!request.ParseFromString(bytes)) return fail("the request cannot be decoded");
  if (is_read(request.body_case()) && request.body_case() != claimed_kind)
    return fail("a query must have one body, after the version and the key");
  if (!is_served_version(request.version())) {
    return fail(Fault::incompatible_version, "the command speaks version {} and the controller {}",
                request.version(), kProtocolVersion);
  }
  return {};
}

}  // namespace

void Controller::on_relay(const Link& link, pb::Relay& relay) {
  const core::WaiterId waiter{++last_waiter_};
  if (!link->streams.try_emplace(relay.stream(), waiter).second) return;
  Queued queued{
      .stream = {.link = link, .number = relay.stream(), .waiter = waiter, .arrived = monotonic_now()},
      .request = std::move(*relay.mutable_request())};
  if (link->streams.size() > kMostStreamsOnALink) return reply(queued.stream, fail(Fault::busy).value());
  if (!relay.has_uid() || !relay.has_gid()) return reply(queued.stream, fail(Fault::invalid_user).value());

  const Uid uid{relay.uid()};
  const Gid gid{relay.gid()};
  queued.stream.account = directory_.cached(uid, gid);
  if (queued.stream.account) return enqueue(std::move(queued));

  const std::size_t bytes = std::max(queued.request.size(), kLeastRequestBytes);
  if (bytes_awaiting_accounts_ + bytes > kMostBytesAwaitingAccounts)
    return reply(queued.stream, fail(Fault::busy, "too many requests await the name service").value());
  bytes_awaiting_accounts_ += bytes;
  directory_.fetch(
      uid, gid, [this, bytes, queued = std::move(queued)](const Directory::Lookup& account) mutable {
        bytes_awaiting_accounts_ -= bytes;
        if (!account) return reply(queued.stream, fail_because(Fault::busy, account.error().message).value());
        queued.stream.account = *account;
        if (is_awaited(queued.stream)) enqueue(std::move(queued));
      });
}

void Controller::enqueue(Queued queued) {
  queued.claimed_kind = peek_kind(queued.request);
  const FairQueue<Queued>::Arrival arrival{.user = Uid{queued.stream.account->user.uid()},
                                           .bytes = queued.request.size(),
                                           .is_read = is_read(queued.claimed_kind)};
  queue_.push(arrival, std::move(queued), [this](const Queued& newest) {
    meters_.turned_away(newest.stream.account->user);
    reply(newest.stream,
          fail(Fault::busy, "the controller's queue is full, and no user has more in it than you").value());
  });
  meters_.queued(queue_.size());
  post_turn();
}

void Controller::post_turn() {
  if (!std::exchange(is_turn_posted_, true)) loop_.post([this] { take_turn(); });
}

void Controller::take_turn() {
  is_turn_posted_ = false;
  const Nanos start = monotonic_now();
  meters_.time_the_loop(start);
  Nanos now = start;
  const auto serve_one = [&](Queued queued) {
    const bool is_served = serve_queued(queued);
    const Nanos began = std::exchange(now, monotonic_now());
    const Stream& stream = queued.stream;
    if (is_served) meters_.served(stream.kind, stream.account->user, began - stream.arrived, now - began);
    return now - began;
  };
  while (queue_.serve_next(now, std::bind_front(&Controller::is_blocked, this), serve_one)) {
    if (now - start >= kTurnOfRequests) return post_turn();
  }
  if (const auto wake = queue_.next_wake())
    turn_timer_.start(std::chrono::ceil<Duration>(*wake - now), [this] { post_turn(); });
}

bool Controller::is_blocked(const Queued& read) const {
  const Link link = read.stream.link.lock();
  if (!link || !link->streams.contains(read.stream.number)) return false;  // It will be dropped.
  if (link->held_reply_bytes + link->connection().queued_bytes() > kMostUnsentForReads) return true;
  const auto asked =
      history_queries_.find(std::pair(Uid{read.stream.account->user.uid()}, read.claimed_kind));
  return asked != history_queries_.end() && asked->second >= kMostHistoryQueriesOfAUser;
}

// A client that has exited meanwhile needs nothing read. What else it asked for is done as if there had been
// no wait, and only then is it gone: so what it holds is ended at once.
bool Controller::serve_queued(Queued& queued) {
  Stream& stream = queued.stream;
  const Link link = stream.link.lock();
  if (!link) return false;
  const bool has_exited = !link->streams.contains(stream.number);
  if (has_exited) {
    if (is_read(queued.claimed_kind) || !links_.contains(link)) return false;
    link->streams.emplace(stream.number, stream.waiter);
  }
  pb::Request request;
  if (const Result<> read = read_request(queued.request, queued.claimed_kind, request)) {
    stream.kind = request.body_case();
    stream.is_timed = true;
    serve(stream, request);
  } else {
    reply(stream, read.error());
  }
  if (has_exited) abandon(*link, stream.number, true);
  return true;
}

bool Controller::is_awaited(const Stream& stream) {
  const Link link = stream.link.lock();
  if (!link) return false;
  const auto open = link->streams.find(stream.number);
  return open != link->streams.end() && open->second == stream.waiter;
}

void Controller::abandon(AgentLink& link, std::uint64_t stream, bool has_exited) {
  const auto entry = link.streams.extract(stream);
  if (entry) forget_waiter(entry.mapped(), has_exited);
}

void Controller::abandon_all(AgentLink& link) {
  for (const auto& [number, waiter] : std::exchange(link.streams, {})) forget_waiter(waiter, false);
}

void Controller::forget_waiter(core::WaiterId waiter, bool has_exited) {
  if (waiters_.erase(waiter) == 0) return withdraw_from_abroad(waiter);
  pipeline_.core()->forget_waiter(waiter, has_exited, pipeline_.now());
  pipeline_.nudge();
}

}  // namespace allot::controller

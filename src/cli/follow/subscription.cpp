#include "cli/follow/subscription.h"

#include "cli/terminal.h"
#include "model/events/query.h"

namespace allot::cli::follow {
namespace {

// Longer than the controller holds a query, whatever ALLOT_TIMEOUT says.
constexpr auto kPatienceForEvents = std::chrono::ceil<std::chrono::seconds>(2 * model::kLongestEventWait);

}  // namespace

bool is_passing(const Error& error) {
  return error.fault == Fault::unreachable || error.fault == Fault::outcome_unknown ||
         error.fault == Fault::busy;
}

Result<pb::Reply> HurriedClient::await_outcome() {
  while (SteadyClock::now() < give_up_) {
    Poller poller;
    client_.prepare(poller);
    poller.wake_by(give_up_);
    poller.wait();
    if (std::optional<Result<pb::Reply>> outcome = client_.advance()) return std::move(*outcome);
  }
  client_.hang_up();
  return fail(Fault::unreachable, "no answer came in time");
}

Subscription::Subscription(std::string_view command, pb::EventQuery query)
    : command_(command), query_(std::move(query)), client_(kPatienceForEvents) {}

Result<pb::EventPage> Subscription::open(Deadline give_up) {
  client_.hang_up();
  query_.clear_wait_ms();
  ALLOT_ASSIGN(const pb::Reply reply, HurriedClient(give_up).call(model::event_request(query_)));
  return take(reply);
}

Result<pb::EventPage> Subscription::open_at_present(Deadline give_up) {
  query_.clear_cursor();
  return open(give_up);
}

Result<std::optional<pb::EventPage>> Subscription::next(Deadline deadline) {
  query_.set_wait_ms(static_cast<std::uint32_t>(model::kLongestEventWait.count()));
  for (;;) {
    if (!client_.is_calling()) client_.start(model::event_request(query_));
    Poller poller;
    client_.prepare(poller);
    poller.wake_by(deadline);
    poller.wait();
    if (const std::optional<Result<pb::Reply>> outcome = client_.advance()) {
      if (*outcome) return take(**outcome);
      if (!is_passing(outcome->error())) return Failed(outcome->error());
      if (!std::exchange(has_warned_, true))
        report_warning(command_, printable(outcome->error().message) + "; still trying");
    }
    if (SteadyClock::now() >= deadline) return std::nullopt;
  }
}

Result<pb::EventPage> Subscription::take(const pb::Reply& reply) {
  has_warned_ = false;
  ALLOT_ASSIGN(pb::EventPage page, model::event_page_in(reply));
  if (page.has_cursor()) query_.set_cursor(page.cursor());
  return page;
}

}  // namespace allot::cli::follow

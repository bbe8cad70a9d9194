#include "core/accounts/visibility.h"

#include <algorithm>

#include "model/events/query.h"
#include "work.pb.h"

namespace allot::core {
namespace {

// Nothing if the actor sees all.
std::optional<pb::Visibility> visibility_for(const model::Settings& settings, const Actor& actor,
                                             bool is_private) {
  if (!is_private || actor.may(Operation::view_private)) return std::nullopt;
  pb::Visibility visibility;
  if (actor.may(Operation::view_private, Ownership::own)) visibility.set_uid(raw(actor.caller.uid));
  if (settings.accounts.coordinators_may_edit && actor.may(Operation::view_private, Ownership::coordinated)) {
    for (const std::string& account : actor.coordinated_accounts()) visibility.add_accounts(account);
  }
  return visibility;
}

template <typename Query>
void set_visibility(const model::Settings& settings, const Actor& actor, bool is_private, Query& query) {
  query.clear_visibility();
  if (auto limit = visibility_for(settings, actor, is_private))
    *query.mutable_visibility() = std::move(*limit);
}

Result<> require_unless_public(const Actor& actor, bool is_private, std::string_view what) {
  if (!is_private || actor.may(Operation::view_private)) return {};
  return fail(Fault::access_denied, "PrivateData keeps {} to operators", what);
}

Result<> restrict_usage(const model::Settings& settings, const Actor& actor, pb::UsageQuery& query) {
  const model::PrivateData& hidden = settings.private_data;
  query.clear_visibility();
  switch (query.subject()) {
    case pb::UsageQuery::JOBS: set_visibility(settings, actor, hidden.reports || hidden.users, query); break;
    case pb::UsageQuery::CLUSTER: break;  // It names nobody.
    case pb::UsageQuery::RESERVATIONS:
      return require_unless_public(actor, hidden.past_reservations, "past reservations");
    case pb::UsageQuery::NODE_EVENTS:
      return require_unless_public(actor, hidden.events || hidden.nodes, "nodes' events");
  }
  return {};
}

// Its totals name nobody. Its rows are as private as sreport's, and its jobs as sacct's too.
Result<> restrict_work(const model::Settings& settings, const Actor& actor, std::string& encoded) {
  const model::PrivateData& hidden = settings.private_data;
  pb::WorkQuery query;
  if (!query.ParseFromString(encoded)) return fail("the request cannot be decoded");
  query.clear_usage_visibility();
  query.clear_job_visibility();
  if (auto limit = visibility_for(settings, actor, hidden.reports || hidden.users))
    *query.mutable_usage_visibility() = std::move(*limit);
  if (auto limit = visibility_for(settings, actor, hidden.history))
    *query.mutable_job_visibility() = std::move(*limit);
  encoded = query.SerializeAsString();
  return {};
}

// A transaction names accounts and users, so where those are private one sees only what one did oneself.
Result<> restrict_transactions(const model::Settings& settings, const Actor& actor,
                               pb::TransactionQuery& query) {
  const model::PrivateData& hidden = settings.private_data;
  if (!(hidden.accounts || hidden.users) || actor.may(Operation::view_private)) return {};
  const std::string& self = actor.caller.user;
  const bool asks_for_own = query.actors().empty() || std::ranges::count(query.actors(), self) > 0;
  if (!asks_for_own || !actor.may(Operation::view_private, Ownership::own))
    return require_unless_public(actor, true, "others' transactions");
  query.clear_actors();
  query.add_actors(self);
  return {};
}

// Events are of both the present and the past, so what is private in either is private here.
Result<> restrict_events(const model::Settings& settings, const Actor& actor, std::string& encoded) {
  pb::EventQuery query;
  if (!query.ParseFromString(encoded)) return fail("the request cannot be decoded");
  ALLOT_TRY(model::check_event_filters(query));
  const model::PrivateData& hidden = settings.private_data;
  const Result<> nodes = require_unless_public(actor, hidden.nodes || hidden.events, "nodes' events");
  const Result<> reservations =
      require_unless_public(actor, hidden.reservations || hidden.past_reservations, "reservations' events");
  if (std::ranges::count(query.kinds(), pb::Event::NODE) > 0) ALLOT_TRY(nodes);
  if (std::ranges::count(query.kinds(), pb::Event::RESERVATION) > 0) ALLOT_TRY(reservations);
  const bool names_jobs = !query.jobs().empty() || !query.users().empty();
  if (query.kinds().empty()) {
    query.add_kinds(pb::Event::JOB);
    if (nodes && !names_jobs) query.add_kinds(pb::Event::NODE);
    if (reservations && !names_jobs) query.add_kinds(pb::Event::RESERVATION);
  }
  if (names_jobs && std::ranges::count(query.kinds(), pb::Event::JOB) == 0)
    return fail("jobs and users narrow the events of jobs, which the kinds leave out");
  set_visibility(settings, actor, hidden.jobs || hidden.history, query);
  encoded = query.SerializeAsString();
  return {};
}

}  // namespace

Result<> restrict_query(const model::Settings& settings, const Actor& actor, pb::Request& request) {
  if (request.has_event_query()) return restrict_events(settings, actor, *request.mutable_event_query());
  if (request.has_usage_query()) return restrict_usage(settings, actor, *request.mutable_usage_query());
  if (request.has_work_query()) return restrict_work(settings, actor, *request.mutable_work_query());
  if (request.has_transaction_query())
    return restrict_transactions(settings, actor, *request.mutable_transaction_query());
  set_visibility(settings, actor, settings.private_data.history, *request.mutable_history_query());
  return {};
}

}  // namespace allot::core

// Every kind of request, by every standing, about one's own, a coordinated and another's object.

#include <csignal>

#include "events.pb.h"
#include "stage.h"
#include "tokens.pb.h"
#include "trust.pb.h"
#include "work.pb.h"

namespace allot::core {
namespace {

using Verb = pb::JobAction;

// A query is allowed if its answer shows what was asked about.
using Make = std::function<pb::Request(Stage&, const Party&)>;
using Shows = std::function<bool(const pb::Request&, const pb::Reply&, const Party&)>;

struct Deed {
  std::string_view name;
  // A letter for each standing, from visitor to administrator: it is allowed on one's `o`wn, on what one
  // `c`oordinates too, on `a`ll, or on `t`he coordinated alone.
  std::string_view reach;
  Make make;
  Shows shows = [](auto&&...) { return true; };
};

template <typename Body, typename Fill>
Make with(Body* (pb::Request::*body)(), const Fill& fill) {
  return [=](Stage& /*stage*/, const Party& party) {
    pb::Request request;
    fill(*(request.*body)(), party);
    return request;
  };
}

template <typename Body>
Make plain(Body* (pb::Request::*body)()) {
  return with(body, [](auto&&...) {});
}

Make action(Verb::Verb verb, std::uint32_t Party::* job, std::optional<std::uint32_t> step = {}) {
  return with(&pb::Request::mutable_job_action, [=](pb::JobAction& body, const Party& party) {
    body.set_verb(verb);
    body.set_signal(SIGUSR1);
    body.mutable_filter()->add_jobs()->set_id(party.*job);
    if (step) body.mutable_filter()->mutable_jobs(0)->set_step(*step);
  });
}

Make update(const std::function<void(pb::JobRequest&)>& fill) {
  return with(&pb::Request::mutable_job_update, [=](pb::JobUpdate& body, const Party& party) {
    body.mutable_filter()->add_jobs()->set_id(party.held_job);
    fill(*body.mutable_patch());
  });
}

Make submit(const std::function<void(pb::JobRequest&)>& fill) {
  return [=](Stage& /*stage*/, const Party& /*party*/) {
    pb::Request request = submission("far");
    fill(*request.mutable_submit()->mutable_request());
    return request;
  };
}

// Root makes the first request, and the actor the second.
Make after(const Make& first, const Make& second) {
  return [=](Stage& stage, const Party& party) {
    stage.arrange(first(stage, party));
    return second(stage, party);
  };
}

// In the line, {0} is the party's user and {1} its account.
Make edit(pb::Request (*verb)(std::string_view), std::string_view line) {
  return [=](Stage& /*stage*/, const Party& party) {
    return verb(fmt::format(fmt::runtime(line), party.user, party.account));
  };
}

pb::Request erase(std::string_view line) { return sacctmgr(pb::RegistryChange::Edit::REMOVE, line); }

Make grant(pb::Grant::Right right) {
  return with(&pb::Request::mutable_grant_query, [=](pb::GrantQuery& body, const Party& party) {
    body.set_job_id(party.allocation);
    body.set_right(right);
  });
}

Make node_change(const std::string& node, pb::NodeUpdate::Transition transition) {
  return with(&pb::Request::mutable_node_update, [=](pb::NodeUpdate& body, const Party& /*party*/) {
    body.set_nodes(node);
    body.set_transition(transition);
    body.set_reason("why");
  });
}

Make reservation(pb::PartitionChange::Verb verb) {
  return with(&pb::Request::mutable_reservation_change, [=](pb::ReservationChange& body, const Party& party) {
    body.set_verb(verb);
    body.set_name("r");
    if (verb == pb::PartitionChange::DELETE) return;
    body.set_start_ms(2'000'000'000'000);
    for (const std::string& word : {"Users=" + party.user, std::string("Nodes=n2"), std::string("Duration=5"),
                                    std::string("Flags=USER_DELETE")})
      *body.add_settings() = cli::sacctmgr::read_setting(word, "");
  });
}

Make listing(pb::Entity entity) {
  return with(&pb::Request::mutable_registry_query,
              [=](auto& body, const Party&) { body.set_entity(entity); });
}

Make usage(pb::UsageQuery::Subject subject) {
  return with(&pb::Request::mutable_usage_query, [=](pb::UsageQuery& body, const Party& party) {
    body.set_subject(subject);
    body.mutable_visibility()->set_uid(raw(party.uid));
  });
}

bool is_visible_in(const auto& query, const Party& party) {
  const pb::Visibility& visibility = query.visibility();
  return !query.has_visibility() || (visibility.has_uid() && visibility.uid() == raw(party.uid)) ||
         std::ranges::count(visibility.accounts(), party.account) > 0;
}

template <typename Query>
Shows visible_in(const Query& (pb::Request::*query)() const) {
  return [=](const pb::Request& request, const pb::Reply& /*reply*/, const Party& party) {
    return is_visible_in((request.*query)(), party);
  };
}

Shows visible_in_work(bool of_jobs) {
  return [=](const pb::Request& request, const pb::Reply& /*reply*/, const Party& party) {
    pb::WorkQuery work;
    EXPECT_TRUE(work.ParseFromString(request.work_query()));
    pb::UsageQuery alike;
    if (of_jobs ? work.has_job_visibility() : work.has_usage_visibility())
      *alike.mutable_visibility() = of_jobs ? work.job_visibility() : work.usage_visibility();
    return is_visible_in(alike, party);
  };
}

Shows mentions(std::string Party::* word) {
  return [=](const pb::Request& /*request*/, const pb::Reply& reply, const Party& party) {
    return reply.SerializeAsString().find(party.*word) != std::string::npos;
  };
}

// Whether one of the rows that `rows` finds in the reply is the party's association.
Shows lists(auto rows, auto association) {
  return [=](const pb::Request& /*request*/, const pb::Reply& reply, const Party& party) {
    return std::ranges::any_of(rows(reply), [&](const auto& row) {
      return association(row) == std::pair(party.user, party.account);
    });
  };
}

std::vector<Deed> deeds_on_jobs() {
  using Request = pb::Request;
  const Make query = with(&Request::mutable_job_query, [](pb::JobQuery& body, const Party& party) {
    body.mutable_filter()->add_jobs()->set_id(party.batch_job);
    body.set_with_invocation(true);
  });
  const auto name_job = [](auto& body, const Party& party) { body.mutable_job()->set_id(party.batch_job); };
  const auto name_allocation = [](auto& body, const Party& party) { body.set_job_id(party.allocation); };
  const auto shows_line = [](const Request& /*request*/, const pb::Reply& reply, const Party& /*party*/) {
    return reply.SerializeAsString().find("secret") != std::string::npos;
  };
  return {
      {"submit", "--aaaa", submit([](auto&) {})},
      {"submit with a priority", "----aa", submit([](auto& job) { job.set_priority(5); })},
      {"submit with a site factor", "----aa", submit([](auto& job) { job.set_site_factor(5); })},
      {"submit less nicely", "----aa", submit([](auto& job) { job.set_nice(-1); })},
      {"submit with an AdminComment", "-----a", submit([](auto& job) { job.set_admin_comment("x"); })},
      {"submit to RootOnly", "-----a", submit([](auto& job) { job.set_partitions("roots"); })},
      {"see", "-aocaa", query, mentions(&Party::user)},
      {"see the submit line", "--oooa", query, shows_line},
      {"ask why", "-aocaa", with(&Request::mutable_why_query, name_job)},
      {"read the script", "--oooa", with(&Request::mutable_script_query, name_job)},
      {"await", "-aocaa", with(&Request::mutable_job_wait, name_allocation)},
      {"cancel", "--ocaa", action(Verb::CANCEL, &Party::batch_job)},
      {"cancel a step", "--ocaa", action(Verb::CANCEL, &Party::allocation, 0)},
      {"signal", "--ocaa", action(Verb::SIGNAL, &Party::batch_job)},
      {"hold", "--ocaa", action(Verb::HOLD, &Party::held_job)},
      {"release", "--ocaa", action(Verb::RELEASE, &Party::held_job)},
      {"lift an administrator's hold", "----aa",
       after(action(Verb::HOLD, &Party::held_job), action(Verb::RELEASE, &Party::held_job))},
      {"requeue", "--ocaa", action(Verb::REQUEUE, &Party::batch_job)},
      {"suspend", "---taa", action(Verb::SUSPEND, &Party::batch_job)},
      {"resume", "---taa",
       after(action(Verb::SUSPEND, &Party::batch_job), action(Verb::RESUME, &Party::batch_job))},
      {"rename", "--ocaa", update([](auto& job) { job.set_name("x"); })},
      {"rename into another folder", "--oooa", update([](auto& job) { job.set_name("../x"); })},
      {"redirect", "--oooa", update([](auto& job) { job.mutable_invocation()->set_output_pattern("/x"); })},
      {"shorten", "--ocaa", update([](auto& job) { job.set_time_limit_minutes(5); })},
      {"lengthen", "----aa", update([](auto& job) { job.set_time_limit_minutes(20); })},
      {"set a site factor", "----aa", update([](auto& job) { job.set_site_factor(5); })},
      {"annotate", "-----a", update([](auto& job) { job.set_admin_comment("x"); })},
      {"move out of the account", "--ooaa", update([](auto& job) { job.set_account("far"); })},
      {"move to the actor's group", "--oooa", update([](auto& job) { job.set_partitions("actors"); })},
      {"run a step", "-ooooo",
       [](Stage& /*stage*/, const Party& party) { return new_step(party.allocation); }},
      {"get a grant to run", "-ooooo", grant(pb::Grant::RUN)},
      {"attach", "--oooa", grant(pb::Grant::OBSERVE)},
      {"measure", "--oooa", grant(pb::Grant::MEASURE)},
      {"watch", "-ooooa", with(&Request::mutable_watch, name_allocation)},
      {"end an allocation", "--ocaa", with(&Request::mutable_release, name_allocation)},
  };
}

std::vector<Deed> deeds_on_the_machine() {
  using Request = pb::Request;
  using Change = pb::PartitionChange;
  const Make cluster =
      with(&Request::mutable_cluster_query, [](auto& body, auto&) { body.set_with_reservations(true); });
  const auto revoke_n2 = [](std::string& body, const Party& /*party*/) {
    pb::RevocationChange change;
    change.add_revoke("n2");
    body = change.SerializeAsString();
  };
  const Make issue = with(&Request::mutable_token_change, [](std::string& body, const Party& party) {
    pb::TokenChange change;
    change.mutable_issue()->set_uid(raw(party.uid));
    change.mutable_issue()->set_user(party.user);
    body = change.SerializeAsString();
  });
  const auto revoke_tokens = [](std::string& body, const Party& party) {
    pb::TokenChange change;
    change.set_revoke_uid(raw(party.uid));
    body = change.SerializeAsString();
  };
  const auto lists_token = [](auto&, const pb::Reply& reply, auto&) { return !reply.tokens().empty(); };
  return {
      {"see nodes", "----aa", plain(&Request::mutable_node_query)},
      {"see the plan", "----aa", plain(&Request::mutable_plan_query)},
      {"ask why nodes are idle", "----aa", plain(&Request::mutable_why_query)},
      {"see partitions", "----aa", cluster,
       [](auto&, const pb::Reply& reply, auto&) { return !reply.cluster_view().partitions().empty(); }},
      {"see a reservation", "--ooaa", after(reservation(Change::CREATE), cluster),
       [](auto&, const pb::Reply& reply, auto&) { return !reply.cluster_view().reservations().empty(); }},
      {"drain n1", "-a---a", node_change("n1", pb::NodeUpdate::DRAIN)},
      {"drain n2", "-----a", node_change("n2", pb::NodeUpdate::DRAIN)},
      {"set n2 down", "-----a", node_change("n2", pb::NodeUpdate::DOWN)},
      {"make a partition", "-----a",
       with(&Request::mutable_partition_change, [](auto& body, auto&) { body.set_name("q"); })},
      {"reserve", "----aa", reservation(Change::CREATE)},
      {"change a reservation", "----aa", after(reservation(Change::CREATE), reservation(Change::UPDATE))},
      {"delete a reservation", "--ooaa", after(reservation(Change::CREATE), reservation(Change::DELETE))},
      {"reconfigure", "-----a", plain(&Request::mutable_reconfigure)},
      {"take over", "-----a", plain(&Request::mutable_takeover)},
      {"revoke a certificate", "-----a", with(&Request::mutable_revocation_change, revoke_n2)},
      {"list revocations", "-----a", plain(&Request::mutable_revocation_query)},
      {"get a token", "--oooo", issue},
      {"revoke tokens", "--oooa", with(&Request::mutable_token_change, revoke_tokens)},
      {"list tokens", "--oooa", after(issue, plain(&Request::mutable_token_query)), lists_token},
      {"see the counters", "aaaaaa", plain(&Request::mutable_diagnostics_query)},
      {"reset the counters", "----aa",
       with(&Request::mutable_diagnostics_query, [](auto& body, auto&) { body.set_reset(true); })},
  };
}

std::vector<Deed> deeds_on_accounts() {
  using Request = pb::Request;
  const auto named = [](const pb::Association& each) { return std::pair(each.user(), each.account()); };
  return {
      {"add a subaccount", "---taa", edit(add, "account sub parent={1}")},
      {"add a user", "---taa", edit(add, "user new account={1}")},
      {"add a coordinator", "---taa", edit(add, "coordinator account={1} names=stranger")},
      {"set a limit", "---taa", edit(modify, "user {0} where account={1} set maxjobs=2")},
      {"remove a user", "---taa",
       after(edit(add, "user new account={1}"), edit(erase, "user new account={1}"))},
      {"choose a default", "--ooaa", edit(modify, "user {0} set defaultaccount=far")},
      {"add a top account", "----aa", edit(add, "account top")},
      {"reset usage", "----aa", edit(modify, "account {1} set rawusage=0")},
      {"add a QOS", "----aa", edit(add, "qos q")},
      {"add a cluster", "----aa", edit(add, "cluster c")},
      {"add a licence pool", "----aa", edit(add, "resource name=l count=1")},
      {"make an operator", "----aa", edit(modify, "user member set adminlevel=operator")},
      {"make an administrator", "-----a", edit(modify, "user {0} set adminlevel=admin")},
      {"unmake an administrator", "-----a",
       after(edit(modify, "user member set adminlevel=admin"),
             edit(modify, "user member set adminlevel=none"))},
      {"take an administrator's rank", "-----a",
       after(edit(modify, "user member set adminlevel=admin"),
             edit(modify, "user member set newname=friend"))},
      {"see an account", "---taa", listing(pb::ENTITY_ACCOUNT), mentions(&Party::account)},
      {"see a user", "--ooaa", listing(pb::ENTITY_USER), mentions(&Party::user)},
      {"see an association", "--ocaa", listing(pb::ENTITY_ASSOCIATION),
       lists([](auto& reply) { return reply.registry_page().rows(); },
             [=](auto& row) { return named(row.entry().association()); })},
      {"see limits", "--ocaa",
       with(&Request::mutable_limits_query, [](auto& body, auto&) { body.set_wants_associations(true); }),
       lists([](auto& reply) { return reply.limits_view().associations(); },
             [=](auto& row) { return named(row.association()); })},
      {"see shares", "--ocaa",
       with(&Request::mutable_share_query, [](auto& body, auto&) { body.set_all_users(true); }),
       lists([](auto& reply) { return reply.share_page().rows(); },
             [](auto& row) { return std::pair(row.user(), *row.accounts().rbegin()); })},
  };
}

std::vector<Deed> deeds_on_history() {
  using Request = pb::Request;
  const auto claim = [](pb::HistoryQuery& body, const Party& party) {
    body.mutable_visibility()->add_accounts(party.account);
  };
  return {
      {"see past jobs", "--ocaa", with(&Request::mutable_history_query, claim),
       visible_in(&Request::history_query)},
      {"see usage", "--ocaa", usage(pb::UsageQuery::JOBS), visible_in(&Request::usage_query)},
      {"see rows of useful work", "--ocaa", plain(&Request::mutable_work_query), visible_in_work(false)},
      {"see wasteful jobs", "--ocaa", plain(&Request::mutable_work_query), visible_in_work(true)},
      {"see utilisation", "aaaaaa", usage(pb::UsageQuery::CLUSTER)},
      {"see past reservations", "----aa", usage(pb::UsageQuery::RESERVATIONS)},
      {"archive history", "-----a", plain(&Request::mutable_archive)},
      {"see events", "----aa", usage(pb::UsageQuery::NODE_EVENTS)},
      {"see transactions", "--ooaa", plain(&Request::mutable_transaction_query),
       [](const Request& request, const pb::Reply& /*reply*/, const Party& party) {
         const auto& actors = request.transaction_query().actors();
         return actors.empty() || std::ranges::count(actors, party.user) > 0;
       }},
  };
}

std::vector<Deed> deeds_on_events() {
  const auto follow = [](pb::Event::Kind kind) {
    return with(&pb::Request::mutable_event_query, [=](std::string& body, const Party& party) {
      pb::EventQuery query;
      query.add_kinds(kind);
      query.mutable_visibility()->add_accounts(party.account);
      body = query.SerializeAsString();
    });
  };
  const auto shows_jobs = [](const pb::Request& request, const pb::Reply& /*reply*/, const Party& party) {
    pb::EventQuery query;
    return query.ParseFromString(request.event_query()) && is_visible_in(query, party);
  };
  return {
      {"follow jobs", "--ocaa", follow(pb::Event::JOB), shows_jobs},
      {"follow nodes", "----aa", follow(pb::Event::NODE)},
      {"follow reservations", "----aa", follow(pb::Event::RESERVATION)},
  };
}

std::vector<Deed> all_deeds() {
  std::vector<Deed> all;
  for (const auto& some :
       {deeds_on_jobs(), deeds_on_the_machine(), deeds_on_accounts(), deeds_on_history(), deeds_on_events()})
    all.insert(all.end(), some.begin(), some.end());
  return all;
}

// Any failure but a denial means that the request is ill made, and proves nothing.
bool is_carried_out(const Deed& deed, Standing standing, Ownership ownership) {
  Stage stage(standing);
  const Party& party = stage.party(ownership);
  pb::Request request = deed.make(stage, party);
  const pb::Reply reply = stage.ask(request).value_or(pb::Reply{});
  const auto& failures = reply.outcomes().failures();
  if (!reply.has_failure() && failures.empty()) return deed.shows(request, reply, party);
  const Error error = model::to_error(failures.empty() ? reply.failure() : failures[0].failure());
  EXPECT_TRUE(error.fault == Fault::access_denied || error.fault == Fault::invalid_user ||
              error.fault == Fault::invalid_job_id || error.fault == Fault::partition_group_denied ||
              error.message.starts_with("Invalid --nice"))
      << deed.name << ": " << error.message;
  return false;
}

TEST(Requests, ReachExactlyThisFar) {
  for (const Deed& deed : all_deeds()) {
    std::string reach;
    for (int standing = 0; standing <= static_cast<int>(Standing::administrator); ++standing) {
      unsigned allowed = 0;
      for (const Ownership ownership : {Ownership::other, Ownership::coordinated, Ownership::own})
        allowed = (allowed * 2) + (is_carried_out(deed, static_cast<Standing>(standing), ownership) ? 1 : 0);
      reach += "-otc???a"[allowed];
    }
    EXPECT_EQ(reach, deed.reach) << deed.name;
  }
}

// Messages carry no description of themselves here, so each field number is tried as a request.
TEST(Requests, OfEveryKindAreWalked) {
  std::set<int> walked;
  for (const Deed& deed : all_deeds()) {
    Stage fresh(Standing::user);
    walked.insert(deed.make(fresh, fresh.party(Ownership::own)).body_case());
  }
  std::set<int> kinds;
  for (int number = 1; number < 2048; ++number) {
    const int tag = (number << 3) | 2;
    const std::string bytes{static_cast<char>(tag | 0x80), static_cast<char>(tag >> 7), '\0'};
    pb::Request request;
    if (request.ParseFromString(bytes) && request.body_case() != pb::Request::BODY_NOT_SET)
      kinds.insert(number);
  }
  EXPECT_EQ(walked, kinds);
}

TEST(Requests, CarryARankOnlyWhileItIsHeldAndThroughAnAdminAgent) {
  Stage stage(Standing::operator_);
  const auto may_see_nodes = [&] {
    pb::Request request;
    request.mutable_node_query();
    return stage.ask(request)->has_node_page();
  };
  EXPECT_TRUE(may_see_nodes());
  stage.actor.via.role = model::CertificateRole::submit;
  EXPECT_FALSE(may_see_nodes());
  stage.actor.via.role = model::CertificateRole::admin;
  stage.arrange(modify("user actor set adminlevel=none"));
  EXPECT_FALSE(may_see_nodes());
}

}  // namespace
}  // namespace allot::core

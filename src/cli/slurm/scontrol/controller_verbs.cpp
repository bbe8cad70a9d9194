// ping, takeover, reconfigure and token.

#include <thread>
#include <utility>

#include "api/slurm/cluster.h"
#include "base/text.h"
#include "base/time.h"
#include "cli/controllers.h"
#include "cli/json/json.h"
#include "cli/slurm/scontrol/verbs.h"
#include "cli/terminal.h"
#include "cli/tokens/requests.h"

namespace allot::cli::scontrol {
namespace {

constexpr std::string_view kTakeoverError = "slurm_takeover error";

Result<> await_leader(Session& session, const std::string& name) {
  const Deadline give_up = SteadyClock::now() + session.client.patience();
  for (;;) {
    ALLOT_ASSIGN(const pb::Reply reply, send_request(session, brief_cluster_query(), kTakeoverError));
    const std::string leader = leader_of(reply.cluster_view());
    if (leader == name) return {};
    if (SteadyClock::now() >= give_up) {
      return fail("{}: {} has not taken over within {} s, and {} leads", kTakeoverError, name,
                  session.client.patience().count(), leader);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
  }
}

Result<> ping_as_json(Client& client) {
  const Result<api::slurm::Pings> pings = api::slurm::ping(client);
  if (pings) return print_json(command_envelope(pings->cluster), api::slurm::kPingsReply, *pings);
  api::Envelope envelope = command_envelope("");
  envelope.errors.push_back({pings.error(), "ping"});
  ALLOT_TRY(print_json(envelope, api::slurm::kPingsReply, {.controllers = {pb::ControllerView()}}));
  return fail("scontrol: error: {}", pings.error().message);
}

}  // namespace

Result<pb::Reply> send_request(Session& session, pb::Request request, std::string_view prefix) {
  auto reply = session.client.call(std::move(request));
  if (!reply) return fail("{}: {}", prefix, reply.error().message);
  return reply;
}

// Only the controller knows its host's name, so a controller that is down has none.
Result<> ping(Session& session, Arguments /*words*/) {
  Client hasty(std::chrono::seconds{2});
  hasty.turn_to(session.client.sibling());
  if (session.modes.json) return ping_as_json(hasty);
  const auto reply = hasty.call(brief_cluster_query());
  print(reply ? describe_controllers(reply->cluster_view()) : "Slurmctld(primary) at (unknown) is DOWN\n");
  if (!reply) return fail("scontrol: error: {}", reply.error().message);
  return {};
}

Result<> take_over(Session& session, Arguments words) {
  const auto index = words.empty() ? 1 : parse_number<std::uint32_t>(words[0]);
  if (!index) return fail("{}: '{}' is not the index of a controller", kTakeoverError, printable(words[0]));
  ALLOT_ASSIGN(const pb::Reply reply, send_request(session, brief_cluster_query(), kTakeoverError));
  const auto& controllers = reply.cluster_view().controllers();
  if (controllers.size() < 2) return fail("{}: there is no backup controller", kTakeoverError);
  if (std::cmp_greater_equal(*index, controllers.size()))
    return fail("{}: there is no controller {}; the last is {}", kTakeoverError, *index,
                controllers.size() - 1);
  const pb::ControllerView& heir = controllers[static_cast<int>(*index)];
  if (!heir.is_up()) return fail("{}: the controller {} is down", kTakeoverError, heir.name());

  pb::Request request;
  request.mutable_takeover()->set_controller(*index);
  ALLOT_TRY(send_request(session, std::move(request), kTakeoverError));
  return await_leader(session, heir.name());
}

Result<> reconfigure(Session& session, Arguments /*words*/) {
  pb::Request request;
  request.mutable_reconfigure();
  ALLOT_ASSIGN(const pb::Reply reply, send_request(session, std::move(request), "slurm_reconfigure error"));
  if (session.modes.quiet) return {};
  for (const std::string& warning : reply.reconfigured().warnings()) report_warning("scontrol", warning);
  return {};
}

Result<> issue_token(Session& session, Arguments words) {
  pb::TokenChange::Issue wish;
  for (const std::string& word : words) {
    const std::string_view value = std::string_view(word).substr(word.find('=') + 1);
    if (starts_with_any_case(word, "lifespan=")) {
      const auto seconds =
          equals_any_case(value, "infinite") ? kUnlimited : parse_number<std::uint32_t>(value);
      if (!seconds) return fail("scontrol: error: a lifespan is a number of seconds, or infinite");
      wish.set_lifespan_seconds(*seconds);
    } else if (starts_with_any_case(word, "username=")) {
      if (const Result<> named = tokens::name_holder(value, wish); !named)
        return fail("scontrol: error: {}", named.error().message);
    } else {
      return fail("scontrol: error: Invalid option: {}", printable(word));
    }
  }
  const Result<pb::TokenList> issued = tokens::issue(session.client, wish);
  if (!issued) return fail("scontrol: error: {}", issued.error().message);
  print(fmt::format("SLURM_JWT={}\n", issued->tokens(0).text()));
  return {};
}

}  // namespace allot::cli::scontrol

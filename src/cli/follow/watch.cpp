// `allot watch`: prints each change of state as it is committed.

#include <unistd.h>

#include <cstdio>

#include "base/text.h"
#include "base/timestamp.h"
#include "cli/follow/commands.h"
#include "cli/follow/subscription.h"
#include "cli/terminal.h"
#include "model/events/event.h"
#include "model/events/query.h"

namespace allot::cli::follow {
namespace {

constexpr std::string_view kWatch = "allot watch";

struct WatchChoices {
  pb::EventQuery query;
  bool json = false;
  bool no_follow = false;
  bool help = false;
};

Result<> watch_users(WatchChoices& choices, std::string_view list) {
  ALLOT_TRY(model::add_event_users(choices.query, list));
  for (const std::string& user : choices.query.users()) {
    if (!find_user(user)) return fail(Fault::invalid_user, "nobody is called {}", user);
  }
  return {};
}

constexpr Option<WatchChoices> kWatchOptions[] = {
    {{.name = "jobs", .letter = 'j', .value = "LIST", .help = "only these jobs, arrays or tasks"},
     [](WatchChoices& choices, std::string_view list) { return model::add_event_jobs(choices.query, list); }},
    {{.name = "user", .letter = 'u', .value = "LIST", .help = "only these users' jobs"}, watch_users},
    {{.name = "me", .help = "only my jobs"},
     [](WatchChoices& choices, std::string_view /*value*/) {
       return model::add_event_users(choices.query, std::to_string(getuid()));
     }},
    {{.name = "kind", .letter = 'k', .value = "LIST", .help = "only these of job, node and reservation"},
     [](WatchChoices& choices, std::string_view list) {
       return model::add_event_kinds(choices.query, list);
     }},
    {{.name = "cursor",
      .value = "CURSOR",
      .help = "begin after the event that had this cursor, or at 'oldest'"},
     [](WatchChoices& choices, std::string_view cursor) -> Result<> {
       choices.query.set_cursor(std::string(cursor));
       return {};
     }},
    {{.name = "no-follow", .help = "with --cursor: stop on reaching the present"},
     set_flag<&WatchChoices::no_follow>},
    {{.name = "json", .help = "print each event as a line of JSON, with its cursor"},
     set_flag<&WatchChoices::json>},
    {{.name = "help", .letter = 'h', .help = "show this text"}, set_flag<&WatchChoices::help>},
};

std::string details_of(const pb::Event& event) {
  std::string text;
  const auto add = [&](bool is_known, std::string_view key, const auto& value) {
    if (is_known) text += fmt::format(" {}={}", key, value);
  };
  const pb::Event::Job& job = event.job();
  add(job.has_user(), "user", job.user());
  add(job.has_name(), "name", job.name());
  add(job.attempt() > 0, "restarts", job.attempt());
  add(job.has_nodes(), "nodes", job.nodes());
  add(job.has_exit_code(), "exit", fmt::format("{}:{}", job.exit_code(), job.signal()));
  add(job.has_reason(), "reason", job.reason());
  add(event.node().has_reason_user(), "user", event.node().reason_user());
  add(event.node().has_reason(), "reason", event.node().reason());
  const pb::Event::Reservation& reservation = event.reservation();
  if (!reservation.has_start_ms()) return text;
  add(true, "start", format_timestamp(from_ms(reservation.start_ms())));
  add(true, "end", format_timestamp(from_ms(reservation.end_ms())));
  add(reservation.has_nodes(), "nodes", reservation.nodes());
  add(reservation.has_licenses(), "licenses", reservation.licenses());
  return text;
}

std::string line_for(const pb::Event& event) {
  constexpr std::size_t kLongestLabel = 64;  // An array's list of tasks may be huge.
  std::string name = event.has_job()    ? event.job().label()
                     : event.has_node() ? event.node().name()
                                        : event.reservation().name();
  if (event.has_job() && name.size() > kLongestLabel) name.replace(kLongestLabel, name.npos, "...]");
  return printable(fmt::format("{} {:<4} {:<10} {:<10}{}", format_timestamp(from_ms(event.time_ms())),
                               model::event_kind_name(model::kind_of(event)), name.empty() ? "?" : name,
                               model::state_of(event), details_of(event)));
}

Result<> watch(const WatchChoices& choices) {
  if (choices.no_follow && !choices.query.has_cursor())
    return fail("--no-follow needs a place to begin, such as --cursor=oldest");
  Subscription subscription(kWatch, choices.query);
  ALLOT_ASSIGN(std::optional<pb::EventPage> page, subscription.open());
  while (page) {
    if (page->has_loss()) return fail("{}", page->loss());
    for (const pb::Event& event : page->events()) {
      print(choices.json ? model::event_json(event) : std::string(trim(line_for(event))));
      print("\n");
    }
    if (std::fflush(stdout) != 0 || (choices.no_follow && !page->has_more())) break;
    if (choices.no_follow) {
      ALLOT_ASSIGN(page, subscription.open());
    } else {
      ALLOT_ASSIGN(page, subscription.next(kNoDeadline));
    }
  }
  return {};
}

}  // namespace

int run_watch(Arguments arguments) {
  const OptionTable<WatchChoices> options(kWatchOptions);
  WatchChoices choices;
  const auto watched = [&]() -> Result<> {
    ALLOT_ASSIGN(const std::vector<std::string> jobs, options.parse(arguments, choices));
    for (const std::string& list : jobs) ALLOT_TRY(model::add_event_jobs(choices.query, list));
    if (!choices.help) return watch(choices);
    print(
        "Usage: allot watch [OPTION...] [JOB...]\n"
        "Prints each change in the state of a job, a node or a reservation, until it is interrupted.\n"
        "It misses none while the controller restarts or fails over.\n\n" +
        options.help());
    return {};
  }();
  return watched ? 0 : report_error(kWatch, printable(watched.error().message));
}

}  // namespace allot::cli::follow

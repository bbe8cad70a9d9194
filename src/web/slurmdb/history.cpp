// Past jobs. Each parameter stands for one of sacct's options, so the two select alike.

#include <algorithm>

#include "base/text.h"
#include "base/timestamp.h"
#include "cli/clusters.h"
#include "cli/slurm/sacct/json.h"
#include "cli/slurm/sacct/selection.h"
#include "model/job_list.h"
#include "model/selector.h"
#include "web/reply/reply.h"
#include "web/slurmdb/parameters.h"
#include "web/slurmdb/routes.h"

namespace allot::web::slurmdb {
namespace {

namespace sacct = cli::sacct;

struct JobParameter {
  std::string_view name;
  std::string_view help;
  std::string_view option;                     // Empty: it is read by name, or not needed.
  std::optional<std::string_view> flag_value;  // It is a flag, which gives the option this value.
};

constexpr JobParameter kJobRows[] = {
    {"account", "Of these accounts", "--accounts"},
    {"association", "Of the associations with these ids", "--associations"},
    {"cluster", "Of these clusters, or `all`", "--clusters"},
    {"constraints", "That asked for all these features", "--constraints"},
    {"disable_truncate_usage_time", "Do not cut starts and ends to the window"},
    {"disable_wait_for_result", "No effect"},
    {"disable_whole_hetjob", "Only the components that `step` names", "--whole-hetjob", "=no"},
    {"end_time", "The window's end: seconds since 1970, or as sacct takes it. By default now"},
    {"format", "No effect"},
    {"groups", "Of these groups", "--group"},
    {"job_name", "With these names", "--name"},
    {"node", "That ran on any of this host list", "--nodelist"},
    {"partition", "In these partitions", "--partition"},
    {"qos", "Of these QOS", "--qos"},
    {"reason", "With any of these reasons", "--reason"},
    {"reservation", "In these reservations"},
    {"show_duplicates", "Every attempt, and not just the last", "--duplicates", ""},
    {"skip_steps", "Leave out steps", "--allocations", ""},
    {"start_time", "The window's start. By default midnight, or 1970 with `step`, or else now with `state`"},
    {"state", "In these states during the window", "--state"},
    {"step", "These jobs, or steps such as 12.0", "--jobs"},
    {"users", "Of these users", "--user"},
    {"wckey", "With these wckeys", "--wckeys"},
    {"whole_hetjob", "All components of the jobs that `step` names", "--whole-hetjob", "=yes"},
};
constexpr auto kJobParameters = parameters_of(kJobRows);

Result<std::optional<Time>> time_in(const Exchange& exchange, std::string_view name, Time now) {
  const std::optional<std::string> text = exchange.parameter(name);
  if (!text) return std::nullopt;
  if (const auto seconds = parse_number<std::uint32_t>(*text)) return Time{std::chrono::seconds{*seconds}};
  if (const auto time = parse_timestamp(*text, now, Leaning::past)) return time;
  return fail("the parameter '{}' takes seconds since 1970, or a time such as 2037-03-04T05:06:07", name);
}

// Each name costs a call to the name service.
Result<> check_names(const Exchange& exchange, std::string_view parameter) {
  constexpr std::size_t kMostNamesLookedUp = 100;
  if (split_list(exchange.parameter(parameter).value_or("")).size() <= kMostNamesLookedUp) return {};
  return fail("the parameter '{}' may list at most {} names", parameter, kMostNamesLookedUp);
}

Result<> check_jobs(std::string_view list) {
  constexpr std::uint64_t kMostRangesNamed = 10'000;
  if (model::count_ranges(list) <= kMostRangesNamed) return {};
  return fail("a request may name at most {} jobs and ranges of tasks", kMostRangesNamed);
}

Result<> apply_parameters(const Exchange& exchange, sacct::Settings& settings) {
  ALLOT_TRY(check_names(exchange, "users"));
  ALLOT_TRY(check_names(exchange, "groups"));
  ALLOT_TRY(check_jobs(exchange.parameter("step").value_or("")));
  std::vector<std::string> words;
  for (const JobParameter& row : kJobRows) {
    const std::optional<std::string> value = exchange.parameter(row.name);
    if (!value || row.option.empty()) continue;
    if (!row.flag_value) {
      ALLOT_TRY(refuse_blank(exchange, row.name));
      words.push_back(fmt::format("{}={}", row.option, *value));
      continue;
    }
    ALLOT_ASSIGN(const bool is_wanted, is_set(exchange, row.name));
    if (is_wanted) words.push_back(fmt::format("{}{}", row.option, *row.flag_value));
  }
  ALLOT_ASSIGN(const ParsedArguments parsed,
               parse_arguments(sacct::option_table().specs(), words, Operands::anywhere));
  ALLOT_TRY(sacct::option_table().apply(parsed.options, settings));

  ALLOT_TRY(refuse_blank(exchange, "reservation"));
  const std::string reservations = exchange.parameter("reservation").value_or("");
  for (const std::string_view name : split_list(reservations))
    settings.filter.add_reservations(std::string(name));
  ALLOT_ASSIGN(settings.start, time_in(exchange, "start_time", settings.now));
  ALLOT_ASSIGN(settings.end, time_in(exchange, "end_time", settings.now));
  ALLOT_ASSIGN(const bool keeps_times, is_set(exchange, "disable_truncate_usage_time"));
  settings.truncate = (settings.start || settings.end) && !keeps_times;
  return {};
}

Result<std::vector<std::string>> siblings_for(Exchange& exchange, const sacct::Settings& settings) {
  if (settings.clusters.empty()) return std::vector<std::string>{""};
  const std::string choice = join(settings.clusters);
  ALLOT_ASSIGN(const pb::Reply own, exchange.controller().call(cli::brief_cluster_query()));
  ALLOT_ASSIGN(const cli::ClusterMatch match, cli::match_clusters(choice, own));
  if (!match.unknown.empty())
    return fail(Fault::invalid_cluster, "there is no cluster {:.60}", match.unknown[0]);
  std::vector<std::string> siblings(match.chosen.size());
  std::ranges::transform(match.chosen, siblings.begin(), &cli::ChosenCluster::sibling);
  return siblings;
}

Result<> send_past_jobs(Exchange& exchange, sacct::Settings& settings) {
  settings.all_users = true;  // Unless some are named.
  ALLOT_ASSIGN(pb::HistoryQuery query, sacct::make_query(settings, exchange.visitor().uid));
  ALLOT_ASSIGN(std::vector<std::string> siblings, siblings_for(exchange, settings));
  return send_reply(exchange, sacct::kPastJobsReply,
                    {exchange.controller(), std::move(siblings), settings, std::move(query)});
}

Result<> get_past_jobs(Exchange& exchange) {
  sacct::Settings settings{.now = wall_clock()};
  ALLOT_TRY(apply_parameters(exchange, settings));
  return send_past_jobs(exchange, settings);
}

Result<> get_past_job(Exchange& exchange) {
  sacct::Settings settings{.now = wall_clock(), .duplicates = true};
  ALLOT_TRY(check_jobs(exchange.part("job_id")));
  ALLOT_ASSIGN(settings.jobs.emplace_back(), model::parse_selector(exchange.part("job_id")));
  return send_past_jobs(exchange, settings);
}

constexpr Route kHistoryRoutes[] = {
    {"GET", "/slurmdb/v0.0.44/jobs/", get_past_jobs, "slurmdb_v0044_get_jobs",
     "Jobs past and present, with their steps", kJobParameters, nullptr, &sacct::kPastJobsReply},
    {"GET",
     "/slurmdb/v0.0.44/job/{job_id}",
     get_past_job,
     "slurmdb_v0044_get_job",
     "Every attempt at one job or array",
     {},
     nullptr,
     &sacct::kPastJobsReply},
};

}  // namespace

Routes history_routes() { return kHistoryRoutes; }

}  // namespace allot::web::slurmdb

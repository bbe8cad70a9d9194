#include "cli/slurm/sacct/sacct.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/timestamp.h"
#include "cli/clusters.h"
#include "cli/json/json.h"
#include "cli/slurm/sacct/fetch.h"
#include "cli/slurm/sacct/json.h"
#include "cli/slurm/sacct/report.h"
#include "cli/slurm/sacct/selection.h"
#include "cli/terminal.h"

namespace allot::cli::sacct {
namespace {

constexpr About kSacct{"sacct", "", "Show jobs past and present."};

constexpr std::string_view kHelpEnding = R"(
The time window starts at midnight, or at the epoch with -j, or else now with -s.
It ends now, or with -s and -S where it starts.
SACCT_FORMAT, SLURM_TIME_FORMAT and SLURM_BITSTR_LEN are read from the environment.
)";

void explain_window(const Settings& settings, const pb::HistoryQuery& query) {
  const Time until = query.has_until_ms() ? from_ms(query.until_ms()) : settings.now;
  const std::string line =
      fmt::format("{}: Jobs {} in the time window from {} to {}\n", kSacct.command,
                  settings.states_given ? "in the chosen states" : "Eligible",
                  query.from_ms() == 0 ? "Epoch 0" : format_iso_timestamp(from_ms(query.from_ms())),
                  format_iso_timestamp(until));
  print_to_stderr(line);
}

Result<> check_private_text(const Settings& settings) {
  if (!settings.batch_script && !settings.environment) return {};
  const std::string_view what = settings.batch_script ? "scripts" : "environments";
  if (settings.batch_script && settings.environment) {
    return fail("Options --batch-script and --env-vars are mutually exclusive");
  }
  if (settings.jobs.empty()) {
    return fail("When requesting job {} you must also request specific jobs with the '-j' option.", what);
  }
  report_warning(kSacct.command, fmt::format("history keeps no {}", what));
  return {};
}

Result<std::vector<std::string>> chosen_siblings(Client& client, const Settings& settings) {
  ALLOT_ASSIGN(const auto clusters, choose_clusters(client, join(settings.clusters)));
  std::vector<std::string> siblings(clusters.size());
  std::ranges::transform(clusters, siblings.begin(), &ChosenCluster::sibling);
  return siblings;
}

Result<> show_history(Settings& settings) {
  ALLOT_ASSIGN(const Table table, Table::choose(settings));
  ALLOT_ASSIGN(pb::HistoryQuery query, make_query(settings, Uid{getuid()}));
  query.set_with_steps(!settings.allocations_only || table.sums_steps());
  ALLOT_TRY(check_private_text(settings));
  if (settings.verbose) explain_window(settings, query);
  Client client;
  ALLOT_ASSIGN(const std::vector<std::string> siblings, chosen_siblings(client, settings));
  if (settings.json) return print_json(client, kPastJobsReply, {client, siblings, settings, query, true});
  Report report(settings, query, table);
  ALLOT_TRY(fetch_history(client, siblings, settings, query, std::bind_front(&Report::add_page, &report)));
  report.write(print);
  return {};
}

}  // namespace

int run(Arguments arguments) {
  const auto parsed = parse_arguments(option_table().specs(), arguments, Operands::anywhere);
  if (!parsed) return kSacct.report_misuse(parsed.error().message);
  Settings settings{.now = wall_clock()};
  Result<> outcome = option_table().apply(parsed->options, settings);
  if (outcome && !parsed->operands.empty())
    outcome = fail("Unknown arguments: {}", join(parsed->operands, " "));
  if (!outcome) return report_error(kSacct.command, outcome.error().message);

  if (settings.topic != Topic::none)
    return kSacct.tell(settings.topic, option_table().help().append(kHelpEnding));
  if (settings.help_format) {
    print(list_fields(all_fields()));
    return 0;
  }
  outcome = show_history(settings);
  return outcome ? 0 : report_error(kSacct.command, outcome.error().message);
}

}  // namespace allot::cli::sacct

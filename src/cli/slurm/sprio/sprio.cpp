#include "cli/slurm/sprio/sprio.h"

#include <algorithm>

#include "base/text.h"
#include "cli/clusters.h"
#include "cli/slurm/listing/command.h"
#include "cli/slurm/sprio/columns.h"
#include "cli/slurm/view/node_view.h"
#include "model/selector.h"

namespace allot::cli::sprio {
namespace {

constexpr About kAbout{"sprio", "[JOB,...]",
                       "Show the factors of waiting jobs' priorities. JOB goes with -j."};

struct Settings {
  std::optional<std::string> clusters;
  std::optional<std::string> format;
  std::optional<std::string> jobs;
  std::optional<std::string> partitions;
  std::optional<std::string> users;
  std::string sort = "i";
  bool long_form = false;
  bool no_header = false;
  bool normalized = false;
  bool sibling = false;
  bool verbose = false;
  bool weights = false;
  Topic topic = Topic::none;
};

constexpr Option<Settings> kOptions[] = {
    {{"clusters|cluster", 'M', "NAME", "SLURM_CLUSTERS", "the cluster to ask"},
     set_text<&Settings::clusters>},
    {{"federation", 0, "", "SPRIO_FEDERATION", "no effect: there is no federation"}, not_needed},
    {{"format", 'o', "FORMAT", "SPRIO_FORMAT", "columns, as %[[.]size]code[suffix]"},
     set_text<&Settings::format>},
    {{"jobs", 'j', "[IDS]", "", "these jobs"}, set_text<&Settings::jobs>},
    {{"local", 0, "", "SPRIO_LOCAL", "no effect: there is no federation"}, not_needed},
    {{"long", 'l', "", "", "show more columns"}, set_flag<&Settings::long_form>},
    {{"noheader", 'h', "", "", "print no heading"}, set_flag<&Settings::no_header>},
    {{"norm", 'n', "", "", "show the factors before they are weighted"}, set_flag<&Settings::normalized>},
    {{"partition", 'p', "LIST", "", "only in these partitions"}, set_text<&Settings::partitions>},
    {{"sibling", 0, "", "SPRIO_SIBLING", "show the cluster's name too"}, set_flag<&Settings::sibling>},
    {{"sort", 'S', "ORDER", "", "sort by these codes, as [+|-]code,..."}, set_text<&Settings::sort>},
    {{"user|users", 'u', "LIST", "", "jobs of these users"}, set_text<&Settings::users>},
    {{"verbose", 'v', "", "", "say which format and order are in use"}, set_flag<&Settings::verbose>},
    {{"weights", 'w', "", "", "show the weights instead of jobs"}, set_flag<&Settings::weights>},
    {{"help", 0, "", "", "show this help"}, ask_about<Topic::help>},
    {{"usage", 0, "", "", "show a short summary"}, ask_about<Topic::usage>},
    {{"version", 'V', "", "", "show the version"}, ask_about<Topic::version>},
};

// Without --long, a factor has a column only if it has a weight.
std::string default_format(const Settings& settings, const pb::PriorityFactors& weights) {
  struct Choice {
    bool is_shown;
    std::string_view weighted;
    std::string_view normalized = weighted;
  };
  const bool all = settings.long_form;
  const Choice choices[] = {
      {true, "%.15i %9r"},
      {settings.sibling, " %.8c"},
      {all || settings.users.has_value(), " %.8u"},
      {all, " %.8o"},
      {true, " %.10Y %.10S", " %10y"},
      {all || weights.age() != 0, " %.10A", " %10a"},
      {all || weights.association() != 0, " %.10B", " %10b"},
      {all || weights.fair_share() != 0, " %.10F", " %10f"},
      {all || weights.size() != 0, " %.10J", " %10j"},
      {all || weights.partition() != 0, " %.10P", " %10p"},
      {all, " %.10n", " %10n"},
      {all || weights.qos() != 0, " %.10Q", " %10q"},
      {all, " %.11N", ""},
      {all || !weights.tres().empty(), " %.20T", " %20t"},
  };
  std::string format;
  for (const Choice& choice : choices) {
    if (choice.is_shown) format += settings.normalized ? choice.normalized : choice.weighted;
  }
  return format;
}

Result<pb::JobQuery> make_query(Settings& settings, std::span<const std::string> operands) {
  for (const std::string& operand : operands) {
    if (settings.jobs != "") return fail("Unrecognized option: {}", operand);
    settings.jobs = operand;
  }
  pb::JobQuery query;
  query.set_with_priority_factors(true);
  query.set_with_hidden(true);
  pb::JobFilter& filter = *query.mutable_filter();
  filter.add_states(pb::PENDING);
  const std::string jobs = settings.jobs.value_or("");
  for (const std::string_view word : model::split_job_list(jobs)) {
    const auto selector = model::parse_job_selector(word);
    if (!selector) return fail("Invalid job id: {}", word);
    *filter.add_jobs() = *selector;
  }
  const std::string users = settings.users.value_or("");
  for (const std::string_view name : split_list(users)) {
    if (const auto uid = find_user(name)) {
      filter.add_uids(raw(*uid));
    } else {  // As in Slurm, the others are still listed.
      report_error(kAbout.command, fmt::format("Invalid user: {}", name));
    }
  }
  const std::string partitions = settings.partitions.value_or("");
  for (const std::string_view name : split_list(partitions)) filter.add_partitions(std::string(name));
  return query;
}

bool matches_nothing(const Settings& settings, const pb::JobFilter& filter) {
  return (settings.users && filter.uids().empty()) || (settings.partitions && filter.partitions().empty());
}

std::vector<Line> lines_of(const view::JobList& list, const pb::JobFilter& filter,
                           const pb::PriorityFactors& weights) {
  std::vector<Line> lines;
  for (const view::JobView& job : list.jobs()) {
    for (const pb::PriorityFactors& factors : job.record().priority_factors()) {
      if (filter.partitions().empty() ||
          std::ranges::count(filter.partitions(), factors.partition_name()) > 0)
        lines.push_back({&weights, &factors, &job});
    }
  }
  return lines;
}

Result<> report(const Settings& settings, const pb::JobQuery& query, const listing::Table<Line>& table) {
  ALLOT_ASSIGN(const auto order, listing::parse_order(settings.sort, table.specs()));
  Client client;
  ALLOT_TRY(turn_to_cluster(client, settings.clusters.value_or("")));
  ALLOT_ASSIGN(const pb::Reply reply, view::load_cluster(client));
  if (!reply.cluster_view().has_priority_weights())
    return fail("there are no factors under priority/basic, which takes jobs in order of arrival");
  const pb::PriorityFactors& weights = reply.cluster_view().priority_weights();

  const std::string format = settings.format.value_or(default_format(settings, weights));
  if (settings.verbose) listing::complain(fmt::format("format = {}\nsort   = {}", format, settings.sort));
  ALLOT_ASSIGN(const listing::Layout layout, listing::parse_codes(format, table.specs()));
  for (const std::string& code : layout.unknown)
    report_error(kAbout.command, "Invalid job format specification: " + code);
  if (settings.weights) {
    table.write(layout, {Line{&weights}}, !settings.no_header, print);
    return {};
  }

  view::JobList list;
  if (!matches_nothing(settings, query.filter())) ALLOT_TRY(list.load(client, query));
  std::vector<Line> lines = lines_of(list, query.filter(), weights);
  if (lines.empty() && !query.filter().jobs().empty()) {
    print("Unable to find jobs matching user/id(s) specified\n");
    return {};
  }
  table.sort(lines, order);
  table.write(layout, lines, !settings.no_header, print);
  return {};
}

}  // namespace

int run(Arguments arguments) {
  const OptionTable<Settings> options(kOptions);
  const listing::Table table(columns());
  Settings settings;
  const auto operands = options.parse(arguments, settings);
  if (!operands) return kAbout.report_misuse(operands.error().message);
  if (settings.topic != Topic::none)
    return kAbout.tell(settings.topic, options.help() + listing::describe_columns(table.specs(), "-S"));
  const auto done = make_query(settings, *operands).and_then([&](const pb::JobQuery& query) {
    return report(settings, query, table);
  });
  return done ? 0 : report_error(kAbout.command, done.error().message);
}

}  // namespace allot::cli::sprio

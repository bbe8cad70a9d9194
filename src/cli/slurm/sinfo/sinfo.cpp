#include "cli/slurm/sinfo/sinfo.h"

#include <algorithm>
#include <unordered_map>

#include "api/slurm/cluster.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/json/json.h"
#include "cli/slurm/listing/command.h"
#include "cli/slurm/sinfo/group.h"
#include "cli/slurm/sinfo/json.h"
#include "cli/slurm/sinfo/reservations.h"
#include "cli/slurm/sinfo/state_filter.h"

namespace allot::cli::sinfo {
namespace {

constexpr About kAbout{"sinfo", "", "List partitions and the state of their nodes."};

struct Settings : listing::CommonSettings {
  std::optional<std::string> nodes;
  std::optional<std::string> partitions;
  std::optional<std::string> states;
  bool dead = false;
  bool responding = false;
  bool exact = false;
  bool future = false;
  bool by_node = false;
  bool reasons = false;
  bool reservations = false;
  bool summary = false;
};

constexpr Option<Settings> kOptions[] = {
    {{"all", 'a', "", "SINFO_ALL", "include hidden partitions"}, set_flag<&Settings::all>},
    {{"dead", 'd', "", "", "only nodes that do not respond"}, set_flag<&Settings::dead>},
    {{"exact", 'e', "", "", "merge only nodes of the same size"}, set_flag<&Settings::exact>},
    {{"format", 'o', "FORMAT", "SINFO_FORMAT", "columns, as %[[.]size]code[suffix]"}, listing::set_codes},
    {{"Format", 'O', "FIELDS", "", "columns, as name[:[.][size][suffix]],..."}, listing::set_names},
    {{"future", 'F', "", "SCONTROL_FUTURE|SINFO_FUTURE", "include FUTURE nodes"},
     set_flag<&Settings::future>},
    {{"list-reasons", 'R', "", "", "say why nodes are out of service"}, set_flag<&Settings::reasons>},
    {{"Node", 'N', "", "", "a line for each node in each partition"}, set_flag<&Settings::by_node>},
    {{"nodes", 'n', "HOSTS", "", "only these nodes"}, set_text<&Settings::nodes>},
    {{"partition|partitions", 'p', "LIST", "SINFO_PARTITION", "only these partitions"},
     set_text<&Settings::partitions>},
    {{"reservation", 'T', "", "", "list reservations instead"}, set_flag<&Settings::reservations>},
    {{"responding", 'r', "", "", "only nodes that respond"}, set_flag<&Settings::responding>},
    {{"sort", 'S', "ORDER", "SINFO_SORT", "sort by these codes, as [+|-]code,..."},
     set_text<&Settings::sort>},
    {{"states", 't', "LIST", "", "only nodes in these states"}, set_text<&Settings::states>},
    {{"summarize", 's', "", "", "a line for each partition"}, set_flag<&Settings::summary>},
    kJsonOption<Settings>,
};

// What the command line comes to.
struct Plan {
  listing::Layout layout;
  std::vector<listing::SortTerm> order;
  StateFilter states;
};

listing::Format chosen_format(const Settings& settings) {
  if (settings.json) return {.names = std::string(kJsonColumns)};
  if (settings.format.given()) return settings.format;
  if (settings.summary) return {"%#P %.5a %.10l %.16F %N"};
  if (settings.by_node) {
    return {settings.long_form ? "%#N %.6D %.#P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E"
                               : "%#N %.6D %.#P %6t"};
  }
  if (settings.reasons) return {settings.long_form ? "%20E %12U %19H %6t %N" : "%20E %9u %19H %N"};
  if (settings.inherited_format.given()) return settings.inherited_format;
  return {settings.long_form ? "%#P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %.11i %N"
                             : "%#P %.5a %.10l %.6D %.6t %N"};
}

Result<listing::Layout> parse_format(const listing::Format& format,
                                     std::span<const listing::ColumnSpec> specs) {
  constexpr std::string_view kPadding = " ";  // Slurm's own, in the second half of %all.
  if (format.codes) return listing::parse_codes(*format.codes, specs, kPadding);
  const std::string names = format.names.value_or("");
  return equals_any_case(names, "all") ? listing::parse_codes("%all", specs, kPadding)
                                       : listing::parse_names(names, specs);
}

Result<Plan> make_plan(const Settings& settings, std::span<const listing::ColumnSpec> specs) {
  for (const std::string& operand : settings.operands) {
    report_warning(kAbout.command, fmt::format("ignoring '{}', which is not an option", operand));
  }
  if (settings.nodes) ALLOT_TRY(expand_hostlist(*settings.nodes));
  const listing::Format format = chosen_format(settings);
  const std::string order = settings.sort.value_or(settings.by_node ? "N" : "#P,-t");
  listing::explain(settings, format, order);

  Plan plan;
  ALLOT_ASSIGN(plan.layout, parse_format(format, specs));
  for (const std::string& word : plan.layout.unknown) {
    report_error(kAbout.command,
                 fmt::format("Invalid {} format specification: {}", format.codes ? "node" : "job", word));
  }
  if (auto terms = listing::parse_order(order, specs)) {
    plan.order = std::move(*terms);
  } else {
    report_warning(kAbout.command, terms.error().message + "; the lines are not sorted");
  }
  ALLOT_ASSIGN(plan.states,
               StateFilter::parse(settings.states.value_or(settings.reasons ? "down,drain,fail" : "all")));
  return plan;
}

bool is_wanted(const view::NodeState& state, const Settings& settings, const Plan& plan) {
  if (state.base == view::NodeState::Base::future && !settings.future && !plan.states.asks_for_future())
    return false;
  return !(state.not_responding ? settings.responding : settings.dead) && plan.states.matches(state);
}

// Each partition that is asked for, with those of its nodes that are.
std::vector<Group> choose(const pb::ClusterView& cluster, const Roster& roster, const Settings& settings,
                          const Plan& plan) {
  const std::string named = settings.partitions.value_or("");
  const std::vector<std::string_view> names = split_list(named);
  std::vector<Group> chosen;
  std::unordered_map<std::string_view, std::size_t> place_of;
  for (const pb::ClusterView::PartitionView& entry : cluster.partitions()) {
    const std::string& name = entry.partition().name();
    const bool wanted = settings.partitions ? std::ranges::find(names, name) != names.end()
                                            : settings.all || view::is_listed(cluster, entry);
    if (!wanted) continue;
    place_of[name] = chosen.size();
    chosen.push_back({&entry.partition(), chosen.size(), {}, &cluster});
  }
  for (const Roster::Kind& kind : roster.kinds()) {
    const pb::NodeView& node = *kind.example;
    if (!is_wanted(view::NodeState::of(node), settings, plan)) continue;
    for (const std::string& name : node.partitions()) {
      if (const auto place = place_of.find(name); place != place_of.end())
        chosen[place->second].kinds.push_back(kind);
    }
  }
  return chosen;
}

Grouping chosen_grouping(const Settings& settings) {
  if (settings.by_node) return Grouping::by_node;
  return settings.exact ? Grouping::exact : Grouping::loose;
}

int status_of(const Result<>& printed) {
  return printed ? 0 : report_error(kAbout.command, printed.error().message);
}

int report(const Settings& settings, const listing::Table<Group>& table, const Plan& plan, Client& client) {
  const auto cluster = settings.reservations ? view::load_cluster(client)
                                             : view::load_partitions(client, /*with_totals=*/settings.json);
  if (!cluster) return listing::complain("slurm_load_partitions: " + cluster.error().message);
  listing::begin_report(settings, cluster->cluster());
  if (settings.reservations && settings.json)
    return status_of(print_json(client, api::slurm::kReservationsReply, {client}));
  if (settings.reservations) return list_reservations(client, !settings.no_header);
  const unsigned traits = table.traits(plan.layout.fields) | table.traits(plan.order);
  pb::NodeQuery query = query_for(traits);
  if (settings.nodes) query.set_nodes(*settings.nodes);
  Roster roster;
  if (const auto loaded = roster.load(client, query); !loaded)
    return listing::complain("slurm_load_node: " + loaded.error().message);
  std::vector<Group> lines = regroup(roster, choose(cluster->cluster_view(), roster, settings, plan), table,
                                     plan.layout, chosen_grouping(settings));
  if (settings.json && settings.reasons)
    std::erase_if(lines, [](const Group& line) { return line.kinds.empty(); });
  if ((traits & kListsNodes) != 0) list_nodes(roster, lines);
  if (settings.clusters) {
    for (Group& line : lines) line.cluster_name = cluster->cluster();
  }
  table.sort(lines, plan.order);
  if (settings.json) return status_of(print_lines_as_json(*cluster, lines));
  table.write(plan.layout, lines, !settings.no_header, print);
  return 0;
}

}  // namespace

int run(Arguments arguments) {
  Settings settings;
  const listing::Table table(columns());
  if (const auto status =
          listing::read_command_line<Settings>(kAbout, kOptions, table.specs(), arguments, settings)) {
    return *status;
  }
  const auto plan = make_plan(settings, table.specs());
  if (!plan) return report_error(kAbout.command, plan.error().message);
  Client client;
  return listing::repeat(settings, [&] {
    return listing::report_on_clusters(
        settings, client, "slurm_load_partitions",
        [&](bool /*is_one_of_several*/) { return report(settings, table, *plan, client); });
  });
}

}  // namespace allot::cli::sinfo

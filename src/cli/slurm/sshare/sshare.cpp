#include "cli/slurm/sshare/sshare.h"

#include <pwd.h>

#include <algorithm>
#include <utility>

#include "api/slurm/shares.h"
#include "base/text.h"
#include "cli/about.h"
#include "cli/clusters.h"
#include "cli/grid.h"
#include "cli/json/json.h"
#include "cli/slurm/sshare/columns.h"
#include "cli/terminal.h"

namespace allot::cli::sshare {
namespace {

constexpr About kAbout{"sshare", "", "Show the shares, usage and fair share of accounts and users."};

struct Settings {
  pb::ShareQuery query;
  std::optional<std::string> clusters;
  std::string format;
  Parsable parsable = Parsable::no;
  bool json = false;
  bool long_form = false;
  bool no_header = false;
  bool partitions = false;
  bool verbose = false;
  bool lists_fields = false;
  Topic topic = Topic::none;
};

Result<> add_accounts(Settings& settings, std::string_view list) {
  for (const std::string_view name : split_list(list)) settings.query.add_accounts(std::string(name));
  return {};
}

Result<> add_users(Settings& settings, std::string_view list) {
  if (trim(list) == "-1") settings.query.set_all_users(true);
  for (const std::string_view name : split_list(list)) {
    settings.query.add_users(std::string(name));
    const auto uid = parse_number<std::uint32_t>(name);
    if (const passwd* account = uid ? getpwuid(*uid) : nullptr) settings.query.add_users(account->pw_name);
  }
  return {};
}

Result<> add_format(Settings& settings, std::string_view list) {
  settings.format.append(list).append(",");
  return {};
}

template <auto kSetter>
Result<> set_in_query(Settings& settings, std::string_view /*value*/) {
  (settings.query.*kSetter)(true);
  return {};
}

template <Parsable kParsable>
Result<> set_parsable(Settings& settings, std::string_view /*value*/) {
  settings.parsable = kParsable;
  return {};
}

constexpr Option<Settings> kOptions[] = {
    {{"accounts", 'A', "LIST", "", "only these accounts"}, add_accounts},
    {{"all", 'a', "", "", "every user, and not just you"}, set_in_query<&pb::ShareQuery::set_all_users>},
    {{"clusters|cluster", 'M', "NAMES", "", "these clusters, or all"}, set_text<&Settings::clusters>},
    {{"format", 'o', "FIELDS", "", "columns, as NAME[%WIDTH],..."}, add_format},
    {{"helpformat", 'e', "", "", "list the fields"}, set_flag<&Settings::lists_fields>},
    kJsonOption<Settings>,
    {{"long", 'l', "", "", "show more columns"}, set_flag<&Settings::long_form>},
    {{"noheader", 'n', "", "", "print no heading"}, set_flag<&Settings::no_header>},
    {{"parsable", 'p', "", "", "end each field with |"}, set_parsable<Parsable::closed>},
    {{"parsable2", 'P', "", "", "separate fields with |"}, set_parsable<Parsable::open>},
    {{"partition", 'm', "", "", "show associations' partitions"}, set_flag<&Settings::partitions>},
    {{"users|user", 'u', "LIST", "", "these users, and not you"}, add_users},
    {{"Users", 'U', "", "", "leave out the accounts' own lines"},
     set_in_query<&pb::ShareQuery::set_only_users>},
    {{"verbose", 'v', "", "", "say which users and accounts are asked for"}, set_flag<&Settings::verbose>},
    {{"yaml", 0, "[PARSER]"}},
    {{"help", 'h', "", "", "show this help"}, ask_about<Topic::help>},
    {{"usage", 0, "", "", "show a short summary"}, ask_about<Topic::usage>},
    {{"version", 'V', "", "", "show the version"}, ask_about<Topic::version>},
};

std::string format_for(const Settings& settings, pb::ShareAlgorithm algorithm) {
  if (!split_list(settings.format).empty()) return settings.format;
  const auto when = [](bool is_shown, std::string_view fields) { return is_shown ? fields : ""; };
  return fmt::format("Account,User,{}RawShares,NormShares,RawUsage,{}EffectvUsage,FairShare,{}{}",
                     when(settings.partitions, "Partition,"), when(settings.long_form, "NormUsage,"),
                     when(settings.long_form && algorithm == pb::FAIR_TREE, "LevelFS,"),
                     when(settings.long_form, "GrpTRESMins,TRESRunMins"));
}

// Any start of a name will do.
Result<std::vector<Column>> choose_columns(std::string_view format) {
  std::vector<Column> chosen;
  for (const std::string_view item : split_list(format)) {
    const auto request = read_column(item);
    if (!request)
      return fail("Invalid field requested: \"{}\"; a width is a number up to {}", item, kWidestColumn);
    const auto found = std::ranges::find_if(
        columns(), [&](const Column& column) { return starts_with_any_case(column.name, request->name); });
    if (request->name.empty() || found == columns().end())
      return fail("Invalid field requested: \"{}\"; --helpformat lists them", request->name);
    chosen.emplace_back(*found).width = request->width.value_or(found->width);
  }
  return chosen;
}

void print_table(const Settings& settings, std::span<const Column> chosen, std::span<const Line> lines) {
  const Grid grid{settings.parsable};
  std::vector<Heading> headings;
  for (const Column& column : chosen) headings.push_back({column.name, column.width});
  if (!settings.no_header) print(grid.heading(headings));
  for (const Line& line : lines) {
    std::string text;
    for (const Column& column : chosen) {
      const Overflow overflow = column.content == Content::number ? Overflow::spill : Overflow::plus_sign;
      grid.append_cell(text, column.text(line), column.width, overflow, &column == &chosen.back());
    }
    print(text);
  }
}

std::string list_fields() {
  constexpr std::size_t kNameWidth = 17;
  std::vector<std::string_view> names;
  for (const Column& column : columns()) names.push_back(column.name);
  return list_across(names, kNameWidth);
}

std::string describe_choice(const pb::ShareQuery& query) {
  const auto items = [](const auto& names, std::string_view otherwise) {
    return "\t: " + (names.empty() ? std::string(otherwise) : printable(join(names, ","))) + "\n";
  };
  return fmt::format("Users requested:\n{}Accounts requested:\n{}",
                     query.all_users() ? "\t: all\n" : items(query.users(), "you"),
                     items(query.accounts(), "all"));
}

Result<> report(const Settings& settings, Client& client) {
  ALLOT_ASSIGN(const std::vector<pb::SharePage> pages, view::load_shares(client, settings.query));
  if (settings.json) return print_json(command_envelope(pages[0].cluster()), api::slurm::kSharesReply, pages);
  if (settings.clusters) print(fmt::format("CLUSTER: {}\n", pages[0].cluster()));
  ALLOT_ASSIGN(const std::vector<Column> chosen, choose_columns(format_for(settings, pages[0].algorithm())));
  print_table(settings, chosen, view::arrange_shares(pages));
  return {};
}

Result<int> report_on_all(Settings& settings) {
  ALLOT_ASSIGN(const std::vector<Column> chosen, choose_columns(format_for(settings, pb::FAIR_TREE)));
  settings.query.set_with_tres(settings.json ||
                               std::ranges::count(chosen, Content::tres, &Column::content) > 0);
  if (settings.verbose) print_to_stderr(describe_choice(settings.query));
  Client client;
  ALLOT_ASSIGN(const auto clusters, choose_clusters(client, settings.clusters.value_or("")));
  bool is_first = true;
  return for_each_cluster(client, clusters, [&] {
    if (!std::exchange(is_first, false)) print("\n");
    const Result<> done = report(settings, client);
    return done ? 0 : report_error(kAbout.command, done.error().message);
  });
}

}  // namespace

int run(Arguments arguments) {
  const OptionTable<Settings> options(kOptions);
  Settings settings;
  const auto operands = options.parse(arguments, settings);
  if (!operands) return kAbout.report_misuse(operands.error().message);
  if (!operands->empty())
    return kAbout.report_misuse(fmt::format("unexpected word '{}'", printable(operands->front())));
  if (settings.topic != Topic::none) return kAbout.tell(settings.topic, options.help());
  if (settings.lists_fields) {
    print(list_fields());
    return 0;
  }
  const Result<int> status = report_on_all(settings);
  return status ? *status : report_error(kAbout.command, status.error().message);
}

}  // namespace allot::cli::sshare

// `allot report`: what became of a period's capacity.

#include "cli/report/report.h"

#include "base/timestamp.h"
#include "cli/clusters.h"
#include "cli/report/text.h"
#include "cli/terminal.h"

namespace allot::cli::report {
namespace {

constexpr std::string_view kCommand = "allot report";

struct Choices {
  pb::WorkQuery query = work::usual_query();
  std::string cluster;
  std::optional<work::CsvTable> csv;
  bool json = false;
  bool help = false;
};

Result<std::int64_t> read_time(std::string_view text) {
  const std::optional<Time> time = parse_timestamp(text, wall_clock(), Leaning::past);
  if (!time) return fail("'{}' is not a time such as 2027-01-31, 2027-01-31T12:00 or now-2days", text);
  return to_ms(*time);
}

Result<> set_from(Choices& choices, std::string_view text) {
  return read_time(text).map([&](std::int64_t ms) { choices.query.set_from_ms(ms); });
}

Result<> set_until(Choices& choices, std::string_view text) {
  return read_time(text).map([&](std::int64_t ms) { choices.query.set_until_ms(ms); });
}

Result<> set_csv(Choices& choices, std::string_view table) {
  ALLOT_ASSIGN(choices.csv, work::choose_table(table.empty() ? "parts" : table));
  return {};
}

constexpr Option<Choices> kOptions[] = {
    {{.name = "from",
      .letter = 'S',
      .value = "TIME",
      .help = "the period's start; by default a week before its end"},
     set_from},
    {{.name = "until", .letter = 'E', .value = "TIME", .help = "its end; by default now"}, set_until},
    {{.name = "resource", .letter = 'r', .value = "NAME", .help = "cpu, which is the default, gpu or memory"},
     [](Choices& choices, std::string_view name) { return work::choose_resource(choices.query, name); }},
    {{.name = "by", .value = "LIST", .help = "a row for each account, each user, or by default account,user"},
     [](Choices& choices, std::string_view names) { return work::choose_grouping(choices.query, names); }},
    {{.name = "cluster", .letter = 'M', .value = "NAME", .help = "ask another cluster"},
     set_text<&Choices::cluster>},
    {{.name = "csv", .value = "[TABLE]", .help = "print the table of parts, or of jobs, as CSV"}, set_csv},
    {{.name = "json", .help = "print JSON"}, set_flag<&Choices::json>},
    {{.name = "help", .letter = 'h', .help = "show this text"}, set_flag<&Choices::help>},
};

Result<> show(const Choices& choices) {
  if (choices.json && choices.csv) return fail("choose one of --json and --csv");
  Client client;
  ALLOT_TRY(turn_to_cluster(client, choices.cluster));
  ALLOT_ASSIGN(const work::Report report, work::ask_for_report(client, choices.query));
  print(choices.csv    ? work::to_csv(report, *choices.csv)
        : choices.json ? work::to_json(report)
                       : describe(report));
  return {};
}

}  // namespace

int run(Arguments arguments) {
  const OptionTable<Choices> options(kOptions);
  Choices choices;
  const auto rest = options.parse(arguments, choices);
  if (!rest) return report_error(kCommand, rest.error().message);
  if (choices.help) {
    print(
        "Usage: allot report [OPTION...]\n"
        "Divides a period's capacity into what was used, held but idle, lost, reserved, stranded, down or "
        "not wanted.\n\n" +
        options.help());
    return 0;
  }
  if (!rest->empty())
    return report_error(kCommand, "it takes no arguments; give a period with --from and --until");
  const Result<> shown = show(choices);
  return shown ? 0 : report_error(kCommand, printable(shown.error().message));
}

}  // namespace allot::cli::report

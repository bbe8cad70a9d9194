#include "cli/slurm/sreport/reports.h"

#include <algorithm>

#include "base/text.h"
#include "base/timestamp.h"
#include "cli/slurm/sreport/rows.h"
#include "cli/slurm/sreport/sizes.h"
#include "cli/terminal.h"

namespace allot::cli::sreport {
namespace {

struct Report {
  std::string_view type;
  std::string_view name;
  Kind kind;
  std::string_view title;
  std::string_view
      subjects;  // The usual fields are these, the TRES's name if one was chosen, and the amounts.
  std::string_view amounts;
  unsigned grouping = 0;
  std::vector<Row> (*rows)(const Inquiry&) = nullptr;
};

constexpr unsigned kUser = pb::UsageQuery::BY_USER;
constexpr unsigned kAccount = pb::UsageQuery::BY_ACCOUNT;
constexpr unsigned kQos = pb::UsageQuery::BY_QOS;
constexpr unsigned kWckey = pb::UsageQuery::BY_WCKEY;
constexpr unsigned kSize = pb::UsageQuery::BY_SIZE;

// An abbreviation means the first that it fits.
constexpr Report kReports[] = {
    {"cluster", "AccountUtilizationByUser", by_account, "Cluster/Account/User Utilization",
     "Cluster,Account,Login,Proper", "Used", kAccount | kUser, down_the_tree},
    {"cluster", "AccountUtilizationByQOS", by_account, "Cluster/Account/QOS Utilization",
     "Cluster,Account,QOS", "Used", kAccount | kQos, down_the_tree},
    {"cluster", "Utilization", utilization, "Cluster Utilization", "Cluster",
     "Allocated,Down,PlannedDown,Idle,Planned,Reported"},
    {"cluster", "UserUtilizationByAccount", by_account, "Cluster/User/Account Utilization",
     "Cluster,Login,Proper,Account", "Used", kAccount | kUser, most_used_first},
    {"cluster", "UserUtilizationByWckey", by_wckey, "Cluster/User/WCKey Utilization",
     "Cluster,Login,Proper,Wckey", "Used", kWckey | kUser, most_used_wckeys_first},
    {"cluster", "WCKeyUtilizationByUser", by_wckey, "Cluster/WCKey/User Utilization",
     "Cluster,Wckey,Login,Proper", "Used", kWckey | kUser, by_wckey_and_user},
    {"job", "SizesByAccount", job_sizes, "Job Sizes", "Cluster,Account", "", kAccount | kSize},
    {"job", "SizesByAccountAndWckey", job_sizes, "Job Sizes", "Cluster,Account%-20", "",
     kAccount | kWckey | kSize},
    {"job", "SizesByWckey", job_sizes, "Job Sizes by Wckey", "Cluster,Wckey", "", kWckey | kSize},
    {"reservation", "Utilization", reservations, "Reservation Utilization", "Cluster,Name,Start,End",
     "Allocated,Idle"},
    {"user", "TopUsage", top_users, "Users", "Cluster,Login,Proper,Account", "Used", kAccount | kUser,
     top_of_the_list},
};

constexpr std::string_view kEventFormat = "Cluster,NodeName,TimeStart,TimeEnd,State,Reason,User";

Result<const Report*> find_report(std::span<const std::string> words) {
  std::vector<std::string_view> names;
  for (const Report& report : kReports) {
    if (words[0].empty() || !starts_with_any_case(report.type, words[0])) continue;
    if (words.size() > 1 && !words[1].empty() && starts_with_any_case(report.name, words[1])) return &report;
    names.push_back(report.name);
  }
  if (names.empty()) return fail("invalid keyword: {}", words[0]);
  if (words.size() == 1)
    return fail("too few arguments for keyword:{}; it has {}", words[0], join(names, ", "));
  return fail("Not valid report {}; there are {}", words[1], join(names, ", "));
}

bool names_tres(const Report& report, const Modes& modes) {
  return report.kind != job_sizes && (report.kind == reservations || !modes.tres.empty());
}

std::string format_of(const Report& report, const Inquiry& inquiry) {
  if (!split_list(inquiry.terms.format).empty()) return inquiry.terms.format;
  const bool has_energy = (report.kind & (by_account | top_users)) != 0 && inquiry.modes.tres.empty();
  return fmt::format("{},{},{},{}", report.subjects, names_tres(report, inquiry.modes) ? "TresName" : "",
                     report.amounts, has_energy ? "Energy" : "");
}

// Jobs share nodes, so their time on them is no part of any whole.
bool can_count_nodes(const Report& report, const Modes& modes) {
  return report.kind == job_sizes || (report.kind != utilization && !modes.time.with_percentage);
}

Result<> choose_tres(const Report& report, const Modes& modes, pb::UsageQuery& query) {
  const std::vector<std::string_view> names = split_list(modes.tres);
  const auto is_named = [&](std::string_view tres) {
    return std::ranges::any_of(names, [&](std::string_view name) { return equals_any_case(name, tres); });
  };
  if (report.kind == job_sizes && (names.size() > 1 || is_named("all")))
    return fail("Job report only supports a single --tres type.");
  if (is_named("all")) return {};
  if (is_named("node") && !can_count_nodes(report, modes))
    return fail(
        "TRES node usage is not reported in percent format or in Cluster Utilization. Use TRES CPU instead.");
  for (const std::string_view name : names) query.add_tres(std::string(name));
  if (names.empty() && report.kind != reservations) query.add_tres("cpu");
  return {};
}

Result<> inquire(const Ask& ask, Inquiry& inquiry) {
  pb::Request request;
  *request.mutable_usage_query() = inquiry.terms.query;
  for (bool is_first = true; is_first || inquiry.report.has_cursor(); is_first = false) {
    request.mutable_usage_query()->set_cursor(inquiry.report.cursor());
    ALLOT_ASSIGN(pb::Reply reply, ask(request));
    pb::UsageReport& page = *reply.mutable_usage_report();
    if (!is_first) {
      page.clear_tres();
      page.clear_cluster();
    }
    inquiry.report.clear_cursor();
    inquiry.report.MergeFrom(page);
    inquiry.cluster = reply.cluster();
    inquiry.now = from_ms(reply.now_ms());
  }
  return {};
}

// The question, as each cluster that is chosen answers it.
Result<std::vector<Inquiry>> inquire_of_all(const Ask& ask, const Inquiry& question, Kind kind) {
  const bool terms_name_one = !split_list(question.terms.clusters).empty();
  ALLOT_ASSIGN(const auto clusters,
               choose_clusters(ask, terms_name_one ? question.terms.clusters : question.modes.clusters));
  std::vector<Inquiry> answers;
  for (const ChosenCluster& cluster : clusters) {
    const Ask ask_it = [&](pb::Request request) {
      if (!cluster.is_own) request.set_cluster(cluster.name);
      return ask(std::move(request));
    };
    Inquiry& inquiry = answers.emplace_back(question);
    ALLOT_TRY(inquire(ask_it, inquiry));
    if (kind == job_sizes) ALLOT_TRY(read_jobs_if_needed(ask_it, inquiry));
  }
  return answers;
}

// Unless others are chosen, a reservation shows the CPUs and licences that it has.
bool is_worth_a_line(const Line& line) {
  if (line.occurrence == nullptr || !line.inquiry.terms.query.tres().empty()) return true;
  const std::string& tres = line.inquiry.report.tres(line.tres);
  return line.occurrence->utilization(line.tres).count() > 0 &&
         (!line.inquiry.modes.tres.empty() || tres == "cpu" || tres.starts_with("license/"));
}

void add_rows(const Report& report, const Inquiry& inquiry, const Layout& layout, Sheet& sheet) {
  const auto add_lines = [&](Line line) {
    for (; line.tres < inquiry.report.tres_size(); ++line.tres) {
      if (inquiry.report.tres(line.tres) == "node" && !can_count_nodes(report, inquiry.modes)) continue;
      if (is_worth_a_line(line)) sheet.rows.push_back(layout.cells(line));
    }
  };
  if (report.kind == utilization) add_lines({.inquiry = inquiry});
  for (const auto& occurrence : inquiry.report.occurrences())
    add_lines({.inquiry = inquiry, .occurrence = &occurrence});
  if (report.rows == nullptr) return;
  for (const Row& row : report.rows(inquiry)) add_lines({.inquiry = inquiry, .row = &row});
}

Sheet tabulate(const Report& report, std::span<const Inquiry> inquiries, const Layout& layout) {
  if (report.kind == job_sizes) return tabulate_sizes(inquiries, layout);
  Sheet sheet = layout.empty_sheet();
  for (const Inquiry& inquiry : inquiries) add_rows(report, inquiry, layout, sheet);
  return sheet;
}

std::string units_of(const Report& report, const Inquiry& inquiry) {
  const Modes& modes = inquiry.modes;
  if (report.kind != job_sizes) {
    const std::string_view what = names_tres(report, modes) ? "TRES " : "CPU ";
    return fmt::format("Usage reported in {}{}", modes.time.unit.empty() ? "" : what, modes.time.title());
  }
  const std::string tres = modes.tres.empty() ? "" : fmt::format("TRES type is {}\n", inquiry.report.tres(0));
  return tres + (inquiry.terms.count_jobs ? "Units are in number of jobs ran"
                                          : "Time reported in " + modes.time.title());
}

std::string banner(const Report& report, const Inquiry& inquiry) {
  const Time from = from_ms(inquiry.terms.query.from_ms());
  const Time until = from_ms(inquiry.terms.query.until_ms());
  const std::string top = report.kind == top_users ? fmt::format("Top {} ", inquiry.terms.top_count) : "";
  const std::string length =
      report.grouping == 0 ? ""
                           : fmt::format(" ({} secs)", (whole_seconds(until) - whole_seconds(from)).count());
  return fmt::format("{0:-<80}\n{1}{2} {3} - {4}{5}\n{6}\n{0:-<80}\n", "", top, report.title,
                     format_timestamp(from), format_timestamp(until - std::chrono::seconds{1}), length,
                     units_of(report, inquiry));
}

bool is_wanted(const pb::NodeEvent& event, const Terms& terms) {
  const auto admits = [](const auto& list, const std::string& text) {
    return list.empty() ||
           std::ranges::any_of(list, [&](const auto& one) { return equals_any_case(one, text); });
  };
  const auto cpus = std::ranges::find(event.tres(), "cpu", &pb::Tres::name);
  const std::uint64_t count = cpus == event.tres().end() ? 0 : cpus->count();
  return !(terms.only_open && event.has_end_ms()) && terms.least_cpus <= count && count <= terms.most_cpus &&
         admits(terms.states, event.state()) && admits(terms.reasons, event.reason()) &&
         admits(terms.query.users(), event.reason_user());
}

}  // namespace

Result<std::string> write_report(const Ask& ask, const Modes& modes, std::span<const std::string> words,
                                 Time now) {
  ALLOT_ASSIGN(const Report* const report, find_report(words));
  Inquiry inquiry{modes};
  ALLOT_ASSIGN(inquiry.terms, parse_terms(report->kind, words.subspan(2), now));
  ALLOT_ASSIGN(const Layout layout, Layout::make(report->kind, format_of(*report, inquiry), inquiry));
  settle_hours(inquiry.terms);
  pb::UsageQuery& query = inquiry.terms.query;
  ALLOT_TRY(choose_tres(*report, modes, query));
  if (report->kind == utilization) query.set_subject(pb::UsageQuery::CLUSTER);
  if (report->kind == reservations) query.set_subject(pb::UsageQuery::RESERVATIONS);
  query.set_grouping(report->grouping | (layout.shows("QOS") ? kQos : 0));
  query.set_with_subaccounts(report->rows == down_the_tree ||
                             (report->kind == job_sizes && !inquiry.terms.flat));

  ALLOT_ASSIGN(const std::vector<Inquiry> answers, inquire_of_all(ask, inquiry, report->kind));
  return (modes.no_header ? "" : banner(*report, answers.front())) +
         tabulate(*report, answers, layout).text(modes);
}

std::string describe_reports() {
  std::string text;
  for (const Report& report : kReports) text += fmt::format("  {} {}\n", report.type, report.name);
  return text;
}

Result<std::string> list_events(const Ask& ask, const Modes& modes, std::span<const std::string> terms,
                                Time now) {
  Inquiry inquiry{modes};
  ALLOT_ASSIGN(inquiry.terms, parse_terms(events, terms, now));
  Terms& chosen = inquiry.terms;
  ALLOT_ASSIGN(
      const Layout layout,
      Layout::make(events, split_list(chosen.format).empty() ? kEventFormat : std::string_view(chosen.format),
                   inquiry));
  chosen.only_open |= !chosen.start && !chosen.states.empty();
  chosen.query.set_subject(pb::UsageQuery::NODE_EVENTS);
  chosen.query.set_from_ms(to_ms(chosen.start.value_or(start_of_yesterday(chosen.now))));
  if (chosen.end) chosen.query.set_until_ms(to_ms(*chosen.end + std::chrono::seconds{1}));

  ALLOT_ASSIGN(const std::vector<Inquiry> answers, inquire_of_all(ask, inquiry, events));
  Sheet sheet = layout.empty_sheet();
  for (const Inquiry& answer : answers) {
    for (const pb::NodeEvent& event : answer.report.events()) {
      if (is_wanted(event, chosen)) sheet.rows.push_back(layout.cells({.inquiry = answer, .event = &event}));
    }
  }
  return sheet.text(modes);
}

}  // namespace allot::cli::sreport

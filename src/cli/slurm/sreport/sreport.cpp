#include "cli/slurm/sreport/sreport.h"

#include <algorithm>

#include "base/text.h"
#include "cli/client.h"
#include "cli/prompt.h"
#include "cli/slurm/sreport/reports.h"
#include "cli/terminal.h"

namespace allot::cli::sreport {
namespace {

constexpr About kSreport{"sreport", "[TYPE REPORT [TERM...]]", "Report how the cluster was used."};

template <Parsable kStyle>
Result<> set_parsable(Modes& modes, std::string_view /*value*/) {
  modes.parsable = kStyle;
  return {};
}

Result<> choose_all_clusters(Modes& modes, std::string_view /*value*/) {
  modes.clusters = "all";
  return {};
}

constexpr Option<Modes> kOptions[] = {
    {{"all_clusters", 'a', "", "", "every cluster"}, choose_all_clusters},
    {{"cluster|clusters", 'M', "LIST", "SREPORT_CLUSTER", "these clusters, or all"},
     set_text<&Modes::clusters>},
    {{"federation", 0, "", "SREPORT_FEDERATION", "no effect: there is no federation"}, not_needed},
    {{"help", 'h', "", "", "show this help"}, ask_about<Topic::help>},
    {{"local", 0, "", "SREPORT_LOCAL", "no effect: there is no federation"}, not_needed},
    {{"noheader", 'n', "", "", "print no heading"}, set_flag<&Modes::no_header>},
    {{"parsable", 'p', "", "", "end each field with |"}, set_parsable<Parsable::closed>},
    {{"parsable2", 'P', "", "", "put | between fields"}, set_parsable<Parsable::open>},
    {{"quiet", 'Q', "", "", "no effect: only errors are reported"}, not_needed},
    {{"time", 't', "UNIT", "", "Seconds, Minutes, Hours, Percent, SecPer, MinPer or HourPer"},
     set_time_format},
    {{"tres", 'T', "LIST", "SREPORT_TRES", "these resources, or ALL; by default CPUs"},
     set_text<&Modes::tres>},
    {{"usage", 0, "", "", "show a brief usage"}, ask_about<Topic::usage>},
    {{"verbose", 'v', "", "", "no effect: there is nothing more to tell"}, not_needed},
    {{"version", 'V', "", "", "show the version"}, ask_about<Topic::version>},
};

// What may stand in place of a report.
struct Keyword {
  std::string_view name;
  Result<> (*apply)(Modes&, std::string_view value) = nullptr;  // None: it ends the session.
  bool takes_value = false;
};

constexpr Keyword kKeywords[] = {
    {"exit"},
    {"help", ask_about<Topic::help>},
    {"nonparsable", set_parsable<Parsable::no>},
    {"parsable", set_parsable<Parsable::closed>},
    {"parsable2", set_parsable<Parsable::open>},
    {"quit"},
    {"quiet", not_needed},
    {"time", set_time_format, true},
    {"verbose", not_needed},
    {"version", ask_about<Topic::version>},
};

std::string help_text() {
  std::vector<std::string_view> keywords;
  for (const Keyword& keyword : kKeywords) keywords.push_back(keyword.name);
  return fmt::format(
      "{}\nReports:\n{}\nTerms, of which each report takes those that bear on it:\n{}\n\n"
      "With no report, it reads reports from standard input, and these words:\n  {} !!\n",
      OptionTable<Modes>(kOptions).help(), describe_reports(), describe_terms(~unsigned{events}),
      join(keywords, " "));
}

class Session {
 public:
  explicit Session(Modes modes) : modes_(std::move(modes)) {}

  int status() const { return status_; }
  void run(std::span<const std::string> words) { note(obey(words)); }

  void converse() {
    read_commands({.command = kSreport.command,
                   .obey = [this](Arguments typed) { return obey(typed); },
                   .note = [this](const Result<>& outcome) { note(outcome); },
                   .has_ended = [this] { return has_ended_; }});
  }

 private:
  void note(const Result<>& outcome) {
    if (!outcome) status_ = report_error(kSreport.command, outcome.error().message);
  }

  Result<> report(std::span<const std::string> words) {
    const Ask ask = [this](pb::Request request) { return client_.call(std::move(request)); };
    return write_report(ask, modes_, words, wall_clock()).map(print);
  }

  Result<> obey(std::span<const std::string> words) {
    const auto* keyword = std::ranges::find_if(
        kKeywords, [&](const Keyword& one) { return starts_with_any_case(one.name, words[0]); });
    if (words[0].empty() || keyword == std::end(kKeywords)) return report(words);
    if (words.size() != (keyword->takes_value ? 2 : 1))
      return fail("too {} arguments for keyword:{}", words.size() == 1 ? "few" : "many", words[0]);
    has_ended_ = keyword->apply == nullptr;
    if (!has_ended_) ALLOT_TRY(keyword->apply(modes_, words.back()));
    if (modes_.topic != Topic::none) kSreport.tell(std::exchange(modes_.topic, Topic::none), help_text());
    return {};
  }

  Client client_;
  Modes modes_;
  int status_ = 0;
  bool has_ended_ = false;
};

}  // namespace

int run(Arguments arguments) {
  Modes modes;
  const auto words = OptionTable<Modes>(kOptions).parse(arguments, modes);
  if (!words) return kSreport.report_misuse(words.error().message);
  if (modes.topic != Topic::none) return kSreport.tell(modes.topic, help_text());
  Session session(std::move(modes));
  if (words->empty()) {
    session.converse();
  } else {
    session.run(*words);
  }
  return session.status();
}

}  // namespace allot::cli::sreport

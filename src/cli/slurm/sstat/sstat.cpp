// sstat: asks the nodes of running steps what those have used so far, and prints it as sacct would.

#include "cli/slurm/sstat/sstat.h"

#include <algorithm>

#include "base/text.h"
#include "cli/slurm/sacct/table.h"
#include "cli/slurm/sstat/readings.h"
#include "cli/terminal.h"
#include "model/selector.h"

namespace allot::cli::sstat {
namespace {

constexpr About kSstat{"sstat", "[JOB[.STEP],...]", "Show what running steps have used so far."};

struct Settings {
  sacct::Settings shared{.disk_unit = std::nullopt};
  bool all_steps = false;
  bool by_node = false;
  Topic topic = Topic::none;
};

template <Result<> (*kApply)(sacct::Settings&, std::string_view)>
Result<> as_in_sacct(Settings& settings, std::string_view value) {
  return kApply(settings.shared, value);
}

constexpr Option<Settings> kOptions[] = {
    {{"allsteps", 'a', "", "", "every step of a job, not just its lowest-numbered"},
     set_flag<&Settings::all_steps>},
    {{"format|fields", 'o', "LIST", "", "fields to show, each as NAME[%[-]WIDTH]"},
     as_in_sacct<sacct::add_format>},
    {{"help", 'h', "", "", "show this help"}, ask_about<Topic::help>},
    {{"helpformat", 'e', "", "", "list the fields"}, as_in_sacct<set_flag<&sacct::Settings::help_format>>},
    {{"jobs", 'j', "LIST", "", "these jobs, as ID[_TASK|+COMPONENT][.STEP]"}, as_in_sacct<sacct::add_jobs>},
    {{"noconvert", 0, "", "", "keep sizes in their first unit"}, as_in_sacct<sacct::keep_units>},
    {{"noheader", 'n', "", "", "print no heading"}, as_in_sacct<set_flag<&sacct::Settings::no_header>>},
    {{"parsable", 'p', "", "", "end each field with |"}, as_in_sacct<sacct::set_parsable<Parsable::closed>>},
    {{"parsable2", 'P', "", "", "put | between fields"}, as_in_sacct<sacct::set_parsable<Parsable::open>>},
    {{"pidformat", 'i', "", "", "a line for each node, with its tasks' process ids"},
     set_flag<&Settings::by_node>},
    {{"usage", 0, "", "", "show a brief usage"}, ask_about<Topic::usage>},
    {{"verbose", 'v', "", "", "say how many nodes answered"},
     as_in_sacct<set_flag<&sacct::Settings::verbose>>},
    {{"version", 'V', "", "", "show the version"}, ask_about<Topic::version>},
};

constexpr std::string_view kDefaultFormat =
    "JobID,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,MaxRSSNode,MaxRSSTask,AveRSS,MaxPages,"
    "MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,MinCPUTask,AveCPU,NTasks,AveCPUFreq,ReqCPUFreqMin,"
    "ReqCPUFreqMax,ReqCPUFreqGov,ConsumedEnergy,MaxDiskRead,MaxDiskReadNode,MaxDiskReadTask,AveDiskRead,"
    "MaxDiskWrite,MaxDiskWriteNode,MaxDiskWriteTask,AveDiskWrite,TRESUsageInAve,TRESUsageInMax,"
    "TRESUsageInMaxNode,TRESUsageInMaxTask,TRESUsageInMin,TRESUsageInMinNode,TRESUsageInMinTask,"
    "TRESUsageInTot,TRESUsageOutAve,TRESUsageOutMax,TRESUsageOutMaxNode,TRESUsageOutMaxTask,TRESUsageOutMin,"
    "TRESUsageOutMinNode,TRESUsageOutMinTask,TRESUsageOutTot";
constexpr std::string_view kOtherSharedFields = "AllocTRES,ConsumedEnergyRaw,ReqCPUFreq,SLUID";
constexpr std::string_view kPidFormat = "JobID,Nodelist,Pids";

constexpr sacct::Field kOwnFields[] = {
    {"JobID", -12, sacct::Scope::step, [](const sacct::Line& line) { return line.raw_id(); }},
    {"Nodelist", 20, sacct::Scope::step, [](const sacct::Line& line) { return line.node_list(); }},
    {"Pids", 20, sacct::Scope::step, [](const sacct::Line& line) { return std::string(line.pids); }},
};

std::vector<sacct::Field> make_fields() {
  std::vector<sacct::Field> fields(std::begin(kOwnFields), std::end(kOwnFields));
  for (const std::string_view names : {kDefaultFormat, kOtherSharedFields}) {
    for (const std::string_view name : split_list(names)) {
      if (std::ranges::count(fields, name, &sacct::Field::name) == 0)
        fields.push_back(*std::ranges::find(sacct::all_fields(), name, &sacct::Field::name));
    }
  }
  std::ranges::sort(fields, {}, [](const sacct::Field& field) { return to_lower(field.name); });
  return fields;
}

class Surveyor {
 public:
  Surveyor(const Settings& settings, const sacct::Table& table) : settings_(settings), table_(table) {}

  Result<> show(const pb::JobSelector& selector) {
    pb::JobFilter filter;
    *filter.add_jobs() = selector;
    view::JobList list;
    ALLOT_ASSIGN(std::vector<view::JobView> steps, find_steps(client_, filter, list));
    if (!selector.has_step() && !settings_.all_steps) keep_first_numbered(steps);
    const std::string label = model::selector_label(selector);
    if (!list.any_selected()) {
      complain(fmt::format("couldn't get steps for job {}", label));
    } else if (steps.empty() && selector.has_step()) {
      complain(fmt::format("StepId={} not found running.", label));
    } else if (steps.empty()) {
      complain(fmt::format("No steps running for job {}{}", label,
                           settings_.all_steps ? "" : "; --allsteps includes its batch step"));
    }
    for (const view::JobView& step : steps) {
      auto readings = take_readings(client_, step);
      if (readings) show_step(step, *readings);
      if (readings || readings.error().fault == Fault::invalid_job_id) continue;  // It has just ended.
      status_ = report_error(kSstat.command,
                             fmt::format("StepId={}: {}", step.step_label(), readings.error().message));
    }
    return {};
  }

  int status() const { return status_; }

 private:
  // As in Slurm, there being nothing to show does not change the exit status.
  static void complain(std::string_view message) { report_error(kSstat.command, message); }

  static void keep_first_numbered(std::vector<view::JobView>& steps) {
    std::erase_if(steps, [](const view::JobView& job) { return !job.step().is_numbered(); });
    const auto others =
        std::ranges::unique(steps, {}, [](const view::JobView& job) { return job.record().id(); });
    steps.erase(others.begin(), others.end());
  }

  void show_step(const view::JobView& job, std::vector<Reading>& readings) {
    const std::size_t asked = readings.size();
    std::erase_if(readings, [&](const Reading& reading) {
      if (reading.usage) return false;
      status_ =
          report_error(kSstat.command, fmt::format("StepId={} is shown without node {}: {}", job.step_label(),
                                                   reading.node, reading.usage.error().message));
      return true;
    });
    if (settings_.shared.verbose)
      print_to_stderr(fmt::format("sstat: StepId={}: {} of {} nodes answered\n", job.step_label(),
                                  readings.size(), asked));
    if (!settings_.by_node) return show_line(job, readings, {});
    for (const Reading& reading : readings) show_line(job, {&reading, 1}, reading.node);
  }

  void show_line(const view::JobView& job, std::span<const Reading> readings, std::string_view node) const {
    view::Step step = job.step();
    pb::StepUsage usage =
        node.empty() ? step.record().usage() : pb::StepUsage();  // Of the nodes that have finished.
    std::vector<std::string> pids;
    for (const Reading& reading : readings) {
      model::add_usage(usage, reading.node, *reading.usage);
      for (const pb::TaskUsage& task : reading.usage->tasks()) {
        if (task.pid() > 0) pids.push_back(std::to_string(task.pid()));
      }
    }
    step.set_usage(std::move(usage));
    const sacct::Context context{
        .settings = settings_.shared, .now = job.context().now, .tracked_tres = job.context().tracked_tres};
    const std::string pid_list = join(pids);
    std::string text;
    table_.append(text, {.job = job.record(),
                         .submission = job.submission(),
                         .context = context,
                         .step = &step,
                         .node = node,
                         .pids = pid_list});
    print(text);
  }

  const Settings& settings_;
  const sacct::Table& table_;
  Client client_;
  int status_ = 0;
};

Result<int> survey(const OptionTable<Settings>& options, const ParsedArguments& parsed) {
  Settings settings;
  sacct::Settings& shared = settings.shared;
  ALLOT_TRY(options.apply(parsed.options, settings));
  if (settings.topic != Topic::none) return kSstat.tell(settings.topic, options.help());
  const std::vector<sacct::Field> fields = make_fields();
  if (shared.help_format) {
    print(sacct::list_fields(fields));
    return 0;
  }
  for (const std::string& operand : parsed.operands) ALLOT_TRY(sacct::add_jobs(shared, operand));
  if (shared.jobs.empty()) return fail("You didn't give me any jobs to stat.");
  if (settings.by_node) shared.format += kPidFormat;
  if (split_list(shared.format).empty()) shared.format = kDefaultFormat;
  ALLOT_ASSIGN(const sacct::Table table, sacct::Table::make(shared, shared.format, fields));

  if (!shared.no_header) print(table.heading());
  Surveyor surveyor(settings, table);
  for (const pb::JobSelector& selector : shared.jobs) ALLOT_TRY(surveyor.show(selector));
  return surveyor.status();
}

}  // namespace

int run(Arguments arguments) {
  const OptionTable<Settings> options(kOptions);
  const auto parsed = parse_arguments(options.specs(), arguments, Operands::anywhere);
  if (!parsed) return kSstat.report_misuse(parsed.error().message);
  const auto status = survey(options, *parsed);
  return status ? *status : report_error(kSstat.command, status.error().message);
}

}  // namespace allot::cli::sstat

#include "cli/slurm/sacct/table.h"

#include <algorithm>
#include <cstdlib>

#include "base/text.h"

namespace allot::cli::sacct {
namespace {

constexpr std::string_view kDefaultFormat = "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode";
constexpr std::string_view kBriefFormat = "JobID,State,ExitCode,";
constexpr std::string_view kLongFormat =
    "JobID,JobIDRaw,JobName,Partition,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,MaxRSSNode,"
    "MaxRSSTask,AveRSS,MaxPages,MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,MinCPUTask,AveCPU,"
    "NTasks,"
    "AllocCPUS,Elapsed,State,ExitCode,AveCPUFreq,ReqCPUFreqMin,ReqCPUFreqMax,ReqCPUFreqGov,ReqMem,"
    "ConsumedEnergy,MaxDiskRead,MaxDiskReadNode,MaxDiskReadTask,AveDiskRead,MaxDiskWrite,MaxDiskWriteNode,"
    "MaxDiskWriteTask,AveDiskWrite,ReqTRES,AllocTRES,TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,"
    "TRESUsageInMaxTask,TRESUsageInMin,TRESUsageInMinNode,TRESUsageInMinTask,TRESUsageInTot,TRESUsageOutMax,"
    "TRESUsageOutMaxNode,TRESUsageOutMaxTask,TRESUsageOutAve,TRESUsageOutTot";

std::string chosen_format(const Settings& settings) {
  std::string format = settings.format;
  if (settings.brief) format += kBriefFormat;
  if (settings.long_form) format += kLongFormat;
  const char* inherited = std::getenv("SACCT_FORMAT");
  if (split_list(format).empty() && inherited != nullptr) format = inherited;
  return split_list(format).empty() ? std::string(kDefaultFormat) : format;
}

const Field* find_field(std::string_view name, std::span<const Field> fields) {
  const auto found = std::ranges::find_if(
      fields, [&](const Field& field) { return starts_with_any_case(field.name, name); });
  return name.empty() || found == fields.end() ? nullptr : &*found;
}

}  // namespace

Result<Table> Table::choose(const Settings& settings) {
  return make(settings, chosen_format(settings), all_fields(), former_fields());
}

Result<Table> Table::make(const Settings& settings, std::string_view format, std::span<const Field> fields,
                          std::span<const Field> unlisted) {
  Table table(settings);
  for (const std::string_view request : split_list(format))
    ALLOT_TRY(table.add_column(request, fields, unlisted));
  return table;
}

bool Table::sums_steps() const {
  return std::ranges::any_of(columns_,
                             [](const Column& column) { return column.field->scope == Scope::summed; });
}

Result<> Table::add_column(std::string_view request, std::span<const Field> fields,
                           std::span<const Field> unlisted) {
  const auto column = read_column(request);
  if (!column)
    return fail("Invalid field requested: \"{}\"; a width is a number up to {}", request, kWidestColumn);
  const auto& [name, width] = *column;
  if (equals_any_case(name, "ALL")) {
    for (const Field& field : fields) columns_.push_back({&field, width.value_or(field.width)});
    return {};
  }
  if (equals_any_case(name, "AllocGRES")) return fail("AllocGRES has been removed, please use AllocTRES");
  if (equals_any_case(name, "ReqGRES")) return fail("ReqGRES has been removed, please use ReqTRES");
  const Field* field = find_field(name, fields);
  if (field == nullptr) field = find_field(name, unlisted);
  if (field == nullptr) return fail("Invalid field requested: \"{}\"; --helpformat lists them", name);
  columns_.push_back({field, width.value_or(field->width)});
  return {};
}

std::string Table::heading() const {
  std::vector<Heading> headings;
  headings.reserve(columns_.size());
  for (const Column& column : columns_) headings.push_back({column.field->name, column.width});
  return grid().heading(headings);
}

void Table::append(std::string& text, const Line& line) const {
  for (const Column& column : columns_) {
    grid().append_cell(text, column.field->text(line), column.width, column.field->overflow,
                       &column == &columns_.back());
  }
}

std::string list_fields(std::span<const Field> fields) {
  constexpr std::size_t kNameWidth = 19;
  std::vector<std::string_view> names;
  for (const Field& field : fields) names.push_back(field.name);
  return list_across(names, kNameWidth);
}

}  // namespace allot::cli::sacct

#include "cli/slurm/sacct/table.h"

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "cli/terminal.h"

namespace allot::cli::sacct {
namespace {

constexpr int kWidestColumn = 65'535;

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
  const std::string_view name = request.substr(0, request.find('%'));
  std::optional<int> width;
  if (name.size() < request.size()) {
    width = parse_number<int>(request.substr(name.size() + 1));
    if (!width || *width < -kWidestColumn || *width > kWidestColumn) {
      return fail("Invalid field requested: \"{}\"; a width is a number up to {}", request, kWidestColumn);
    }
  }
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

void Table::append_cell(std::string& text, const Column& column, std::string value, Overflow overflow) const {
  const bool last = &column == &columns_.back();
  if (settings_->parsable != Parsable::no) {
    text += value;
    if (!last || settings_->parsable == Parsable::closed) text += settings_->delimiter;
  } else {
    const auto room = static_cast<std::size_t>(std::abs(column.width));
    if (value.size() > room && room > 0 && overflow != Overflow::spill) {
      value.resize(room);
      if (overflow == Overflow::plus_sign) value.back() = '+';
    }
    if (value.size() < room) value.insert(column.width < 0 ? value.size() : 0, room - value.size(), ' ');
    text.append(value).append(" ");
  }
  if (last) text += '\n';
}

std::string Table::heading() const {
  std::string text;
  for (const Column& column : columns_)
    append_cell(text, column, std::string(column.field->name), Overflow::cut);
  if (settings_->parsable != Parsable::no) return text;
  for (const Column& column : columns_) {
    const std::size_t length =
        column.width == 0 ? column.field->name.size() : static_cast<std::size_t>(std::abs(column.width));
    append_cell(text, column, std::string(length, '-'), Overflow::cut);
  }
  return text;
}

void Table::append(std::string& text, const Line& line) const {
  for (const Column& column : columns_)
    append_cell(text, column, printable(column.field->text(line)), column.field->overflow);
}

std::string list_fields(std::span<const Field> fields) {
  constexpr std::size_t kAcross = 4;
  std::string text;
  std::size_t count = 0;
  for (const Field& field : fields) {
    ++count;
    const bool ends_line = count % kAcross == 0 || count == fields.size();
    text += fmt::format("{:<19}{}", field.name, ends_line ? '\n' : ' ');
  }
  return text;
}

}  // namespace allot::cli::sacct

#include "cli/slurm/sshare/columns.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/text.h"

namespace allot::cli::sshare {
namespace {

using pb::ShareRow;
using Amounts = google::protobuf::RepeatedPtrField<pb::Tres>;

std::string account_text(const Line& line) {
  return std::string(line.indent, ' ').append(view::account_above(*line.row, 0));
}

std::string shares_text(const Line& line) {
  const ShareRow& row = *line.row;
  if (row.accounts_size() == 1 && !row.has_user()) return "";  // The root has no rival.
  return row.has_shares() ? std::to_string(row.shares()) : "parent";
}

std::string raw_usage_text(const Line& line) {
  return fmt::format("{:.0f}", std::floor(line.row->raw_usage()));
}

template <auto kHas, auto kValue>
std::string fraction(const Line& line) {
  return (line.row->*kHas)() ? fmt::format("{:.6f}", (line.row->*kValue)()) : "";
}

// With `zeros`, every resource of the cluster's is listed.
std::string tres_text(const Line& line, const Amounts& amounts, bool zeros) {
  const auto& known = line.page->tres();
  std::vector<std::string> items;
  for (const std::string& name : known) {
    const auto amount = std::ranges::find(amounts, name, &pb::Tres::name);
    if (zeros || amount != amounts.end())
      items.push_back(fmt::format("{}={}", name, amount == amounts.end() ? 0 : amount->count()));
  }
  for (const pb::Tres& amount : amounts) {
    if (std::ranges::count(known, amount.name()) == 0)
      items.push_back(fmt::format("{}={}", amount.name(), amount.count()));
  }
  return join(items);
}

constexpr Column kColumns[] = {
    {"Account", -20, account_text, Content::name},
    {"Cluster", 10, [](const Line& line) { return line.page->cluster(); }, Content::name},
    {"EffectvUsage", 13, fraction<&ShareRow::has_effective_usage, &ShareRow::effective_usage>},
    {"FairShare", 10, fraction<&ShareRow::has_fair_share, &ShareRow::fair_share>},
    {"GrpTRESMins", 30, [](const Line& line) { return tres_text(line, line.row->budget(), false); },
     Content::tres},
    {"GrpTRESRaw", 30, [](const Line& line) { return tres_text(line, line.row->spent(), true); },
     Content::tres},
    {"ID", 6, [](const Line& line) { return std::to_string(line.row->id()); }},
    {"LevelFS", 10, fraction<&ShareRow::has_level, &ShareRow::level>},
    {"NormShares", 11, fraction<&ShareRow::has_normal_shares, &ShareRow::normal_shares>},
    {"NormUsage", 11, fraction<&ShareRow::has_normal_usage, &ShareRow::normal_usage>},
    {"Partition", 12, [](const Line& line) { return line.row->partition(); }, Content::name},
    {"RawShares", 10, shares_text},
    {"RawUsage", 11, raw_usage_text},
    {"TRESRunMins", 30, [](const Line& line) { return tres_text(line, line.row->to_come(), true); },
     Content::tres},
    {"User", 10, [](const Line& line) { return line.row->user(); }, Content::name},
};

}  // namespace

std::span<const Column> columns() { return kColumns; }

}  // namespace allot::cli::sshare

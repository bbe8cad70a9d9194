#include "cli/slurm/sshare/columns.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include <fmt/format.h>

#include "base/text.h"

namespace allot::cli::sshare {
namespace {

using pb::ShareRow;
using Amounts = google::protobuf::RepeatedPtrField<pb::Tres>;

bool precedes(const Line& first, const Line& second) {
  const ShareRow& a = *first.row;
  const ShareRow& b = *second.row;
  if (!std::ranges::equal(a.accounts(), b.accounts()))
    return std::ranges::lexicographical_compare(a.accounts(), b.accounts());
  return std::tie(a.user(), a.partition()) < std::tie(b.user(), b.partition());
}

// Counting up from the row's own.
std::string_view account_above(const ShareRow& row, int levels) {
  const int place = row.accounts_size() - 1 - levels;
  return place < 0 ? std::string_view() : row.accounts(place);
}

std::string account_text(const Line& line) {
  return std::string(line.indent, ' ').append(account_above(*line.row, 0));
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

std::vector<Line> arrange(std::span<const pb::SharePage> pages) {
  std::vector<Line> lines;
  for (const pb::SharePage& page : pages) {
    for (const ShareRow& row : page.rows()) lines.push_back({&page, &row});
  }
  std::ranges::sort(lines, precedes);
  std::unordered_map<std::string_view, std::size_t> indents;
  for (Line& line : lines) {
    const bool is_user = line.row->has_user();
    if (const auto parent = indents.find(account_above(*line.row, is_user ? 0 : 1)); parent != indents.end())
      line.indent = parent->second + 1;
    if (!is_user) indents.emplace(account_above(*line.row, 0), line.indent);
  }
  return lines;
}

std::span<const Column> columns() { return kColumns; }

}  // namespace allot::cli::sshare

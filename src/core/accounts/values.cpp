#include "core/accounts/values.h"

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "base/time.h"
#include "base/units.h"
#include "model/accounts/limit_kinds.h"

namespace allot::core {
namespace {

constexpr std::size_t kRegistryNameBytes = 255;
constexpr std::uint32_t kLargestWhole =
    UINT32_MAX - 2;  // Slurm keeps the two above it for `unset` and `none`.
constexpr std::uint64_t kLargestTresLimit = 18'446'744'073'709'551'600U;
constexpr double kLargestFactor = 1e15;

bool has_control(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char byte) { return byte < 0x20 || byte == 0x7F; });
}

bool clears(std::string_view value) {
  return value == "-1" || equals_any_case(value, "UNLIMITED") || equals_any_case(value, "INFINITE");
}

auto find_limit(model::Limits& limits, pb::Limit::Kind kind, std::string_view tres) {
  return std::find_if(limits.begin(), limits.end(),
                      [&](const pb::Limit& each) { return each.kind() == kind && each.tres() == tres; });
}

// Kept in one order, so that equal records are equal bytes.
void store_limit(model::Limits& limits, pb::Limit::Kind kind, const std::string& tres,
                 std::optional<std::uint64_t> value) {
  if (const auto old = find_limit(limits, kind, tres); old != limits.end()) limits.erase(old);
  if (!value) return;
  pb::Limit& limit = *limits.Add();
  limit.set_kind(kind);
  if (!tres.empty()) limit.set_tres(tres);
  limit.set_value(*value);
  std::sort(limits.pointer_begin(), limits.pointer_end(), [](const pb::Limit* a, const pb::Limit* b) {
    return a->kind() != b->kind() ? a->kind() < b->kind() : a->tres() < b->tres();
  });
}

Result<> check_tres(const std::string& name, const model::Settings& settings) {
  if (name == "cpu" || name == "mem" || name == "node" || name == "billing") return {};
  if (name == "energy" || name == "vmem" || name == "pages" || name.starts_with("fs/") ||
      name.starts_with("bb/"))
    return fail(Fault::not_supported, "a limit on {}", name);
  if (std::ranges::count(settings.tracked_tres, name) > 0) return {};
  return fail(
      "no TRES known by type {}: there are cpu, mem, node, billing and those in AccountingStorageTRES", name);
}

std::optional<std::uint64_t> read_amount(std::string_view tres, std::string_view text) {
  if (const auto plain = parse_number<std::uint64_t>(text)) return std::min(*plain, kLargestTresLimit);
  if (tres != "mem") return parse_count(text);
  const auto size = parse_memory(text);
  return size ? std::optional(size->count) : std::nullopt;
}

// `cpu=16`, `cpu+=2` or `cpu=-1`.
Result<> edit_tres_limit(model::Limits& limits, const model::Clause& clause, std::string_view item,
                         const model::Settings& settings) {
  constexpr std::string_view kWanted = "amounts such as cpu=16,mem=32G, and -1 for one that is to go";
  const std::size_t equals = item.find('=');
  if (equals == std::string_view::npos || equals == 0) return model::refuse_value(clause, kWanted);
  const char change = item[equals - 1] == '+' || item[equals - 1] == '-' ? item[equals - 1] : '\0';
  const std::string tres = to_lower(trim(item.substr(0, change == 0 ? equals : equals - 1)));
  const std::string_view text = trim(item.substr(equals + 1));
  const auto present = find_limit(limits, clause.limit.kind, tres);
  std::optional<std::uint64_t> amount;
  if (present == limits.end()) ALLOT_TRY(check_tres(tres, settings));
  if (change != 0 || !clears(text)) {
    amount = read_amount(tres, text);
    if (!amount) return model::refuse_value(clause, kWanted);
    const std::uint64_t old = present == limits.end() ? 0 : present->value();
    if (change == '+') amount = old + std::min(*amount, kLargestTresLimit - old);
    if (change == '-') amount = old - std::min(*amount, old);
  }
  store_limit(limits, clause.limit.kind, tres, amount);
  return {};
}

}  // namespace

Result<> check_name(std::string_view what, std::string_view name) {
  if (name.empty()) return fail("Need name of {}.", what);
  if (name.size() > kRegistryNameBytes) return fail("A name may have at most {} bytes", kRegistryNameBytes);
  if (has_control(name) || name.find_first_of("\"',|=") != std::string_view::npos || name[0] == '+' ||
      name[0] == '-')
    return fail("Invalid name of {}: {}. It cannot start with + or -, or hold any of \"',|=", what, name);
  return {};
}

Result<std::string> read_text(const model::Term& term) {
  if (term.value.size() > limits::kTextBytes)
    return fail("{} may have at most {} bytes", term.key, limits::kTextBytes);
  if (has_control(term.value)) return fail("{} cannot hold control characters", term.key);
  return std::string(term.value);
}

Result<std::optional<std::uint32_t>> read_whole(const model::Term& term) {
  if (clears(term.value)) return std::nullopt;
  const auto number = parse_count(term.value);
  if (!number || *number > kLargestWhole)
    return model::refuse_value(term, fmt::format("a whole number up to {}, or -1", kLargestWhole));
  return static_cast<std::uint32_t>(*number);
}

Result<std::optional<double>> read_factor(const model::Term& term) {
  const auto number = parse_number<double>(term.value);
  if (number == -1) return std::nullopt;
  if (number && *number >= 0 && *number <= kLargestFactor) return number;
  return model::refuse_value(term, "a number that is not negative, or -1");
}

Result<pb::Member::AdminLevel> read_level(const model::Term& term) {
  if (model::spells("N.one", term.value)) return pb::Member::NO_LEVEL;
  if (model::spells("O.perator", term.value)) return pb::Member::OPERATOR;
  if (model::spells("A.dministrator|S.uperUser", term.value)) return pb::Member::ADMINISTRATOR;
  return model::refuse_value(term, "None, Operator or Administrator");
}

Result<std::string> read_qos_name(const model::Registry& registry, std::string_view name) {
  const pb::Qos* qos = registry.qos().named({to_lower(name)});
  if (qos == nullptr) return fail("You gave a bad qos '{}'. `sacctmgr show qos` lists them", name);
  return qos->name();
}

Result<> edit_limits(model::Limits& limits, const model::Clause& clause, const model::Settings& settings) {
  const model::LimitKind& kind = model::describe(clause.limit.kind);
  if (!clause.limit.tres.empty())
    return edit_tres_limit(limits, clause, fmt::format("{}={}", clause.limit.tres, clause.value), settings);
  if (kind.is_per_tres()) {
    const auto items = split_list(clause.value);
    if (items.empty()) return edit_tres_limit(limits, clause, {}, settings);
    for (const std::string_view item : items) ALLOT_TRY(edit_tres_limit(limits, clause, item, settings));
    return {};
  }
  std::optional<std::uint32_t> value;
  if (kind.measure == model::LimitKind::Measure::count) {
    ALLOT_ASSIGN(value, read_whole(clause));
  } else if (!clears(clause.value)) {
    value = parse_time_limit(clause.value);
    if (!value) return model::refuse_value(clause, "minutes, HH:MM:SS or DAYS-HH:MM:SS, or -1");
  }
  store_limit(limits, clause.limit.kind, {}, value);
  return {};
}

std::vector<ListItem> list_items(const model::Term& term) {
  std::vector<ListItem> items;
  if (term.value == "-1") return items;
  for (const std::string_view item : split_list(term.value)) {
    const bool is_signed = item[0] == '+' || item[0] == '-';
    items.push_back({is_signed ? item[0] : term.change, item.substr(is_signed ? 1 : 0)});
  }
  return items;
}

bool replaces_list(const model::Term& term) {
  const auto items = list_items(term);
  return term.change == 0 && (items.empty() || std::ranges::count(items, '\0', &ListItem::change) > 0);
}

void insert_name(NameList& names, const std::string& name) {
  if (std::binary_search(names.begin(), names.end(), name)) return;
  *names.Add() = name;
  for (int at = names.size() - 1; at > 0 && names[at] < names[at - 1]; --at) names.SwapElements(at, at - 1);
}

void erase_name(NameList& names, const std::string& name) {
  if (const auto found = std::find(names.begin(), names.end(), name); found != names.end())
    names.erase(found);
}

}  // namespace allot::core

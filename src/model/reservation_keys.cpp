#include "model/reservation_keys.h"

#include <algorithm>
#include <bit>

#include "base/limits.h"
#include "base/text.h"
#include "base/time.h"
#include "base/units.h"

namespace allot::model {
namespace {

using Draft = ReservationDraft;
using Resv = pb::Reservation;
using NameList = google::protobuf::RepeatedPtrField<std::string>;

constexpr std::size_t kMostListedNames = 10'000;
constexpr std::uint32_t kMostReserved = 1U << 30U;
constexpr std::chrono::days kUnlimitedDuration{365};  // As in Slurm.
constexpr std::uint32_t kDefaultPurgeMinutes = 5;

// Takes a leading sign off a list's item. One that has none takes the key's.
char take_sign(std::string_view& item, char of_key) {
  if (!item.starts_with('+') && !item.starts_with('-')) return of_key;
  const char sign = item[0];
  item.remove_prefix(1);
  return sign;
}

// A name is shut out, not listed, or let in. `-` moves it a step down, and anything else a step up.
Result<> edit_names(NameList& list, KeyEdit edit, Fault fault) {
  const std::vector<std::string_view> items = split_list(edit.value);
  const auto is_unsigned = [](std::string_view item) { return take_sign(item, 0) == 0; };
  if (edit.change == 0 && (items.empty() || std::ranges::any_of(items, is_unsigned))) list.Clear();
  if (items.size() + list.size() > kMostListedNames)
    return fail(Fault::too_large, "a reservation may list {} names of a kind", kMostListedNames);
  for (std::string_view item : items) {
    const bool lowers = take_sign(item, edit.change) == '-';
    if (item.empty() || !is_unsigned(item) || item.size() > limits::kTextBytes)
      return fail(fault, "\"{:.60}\" is not a name", item);
    const std::string let_in(item);
    const std::string shut_out = '-' + let_in;
    if (const auto opposite = std::ranges::find(list, lowers ? let_in : shut_out); opposite != list.end()) {
      list.erase(opposite);
    } else if (const std::string& entry = lowers ? shut_out : let_in; std::ranges::count(list, entry) == 0) {
      *list.Add() = entry;
    }
  }
  const auto shut = std::ranges::count_if(list, [](const std::string& entry) { return entry[0] == '-'; });
  if (shut > 0 && shut < list.size())
    return fail(fault, "a list cannot both let some in and shut others out");
  return {};
}

template <NameList* (Resv::*kList)(), Fault kFault>
Result<> set_names(Draft& draft, KeyEdit edit) {
  return edit_names(*(draft.record.*kList)(), edit, kFault);
}

Result<> set_groups(Draft& draft, KeyEdit edit) {
  NameList& groups = *draft.record.mutable_groups();
  ALLOT_TRY(edit_names(groups, edit, Fault::other));
  if (!groups.empty() && groups[0].starts_with('-'))
    return fail("Invalid group id: {} is not listed, and a group cannot be shut out", groups[0].substr(1));
  return {};
}

template <auto kMutable>
Result<> set_reservation_text(Draft& draft, KeyEdit edit) {
  if (edit.value.size() > limits::kTextBytes)
    return fail(Fault::too_large, "the limit is {} bytes", limits::kTextBytes);
  *(draft.record.*kMutable)() = edit.value;
  return {};
}

Result<> set_duration(Draft& draft, KeyEdit edit) {
  const char sign = edit.value == "-1" ? edit.change : take_sign(edit.value, edit.change);
  const auto minutes = parse_time_limit(edit.value);
  if (!minutes) return fail("Invalid duration \"{:.60}\"", edit.value);
  const auto length = *minutes == kUnlimited ? kUnlimitedDuration : std::chrono::minutes{*minutes};
  if (sign == 0) {
    draft.duration = length;
  } else {
    draft.extension = sign == '-' ? -length : length;
  }
  return {};
}

Result<std::uint32_t> reserved_count(std::string_view text) {
  const auto count = parse_count(text);
  if (!count || *count > kMostReserved) return fail("\"{:.60}\" is not a count", text);
  return static_cast<std::uint32_t>(*count);
}

Result<> set_node_count(Draft& draft, KeyEdit edit) {
  ALLOT_ASSIGN(draft.node_count, reserved_count(edit.value));
  return {};
}

Result<> set_core_count(Draft& draft, KeyEdit edit) {
  return reserved_count(edit.value).map([&](std::uint32_t count) { draft.record.set_core_count(count); });
}

Result<> set_reserved_nodes(Draft& draft, KeyEdit edit) {
  const std::string list = edit.change == 0 ? std::string(edit.value) : edit.change + std::string(edit.value);
  draft.nodes = draft.nodes && edit.change != 0 ? *draft.nodes + ',' + list : list;
  return {};
}

Result<> set_reserved_licenses(Draft& draft, KeyEdit edit) {
  ALLOT_TRY(set_reservation_text<&Resv::mutable_licenses>(draft, edit));
  ALLOT_TRY(parse_reserved_licenses(edit.value));
  return {};
}

template <bool kPerNode>
Result<> set_reserved_tres(Draft& draft, KeyEdit edit) {
  std::vector<std::string> licenses;
  for (const std::string_view item : split_list(edit.value)) {
    const std::size_t equals = std::min(item.find('='), item.size());
    const std::string name = to_lower(item.substr(0, equals));
    ALLOT_ASSIGN(const std::uint32_t count, reserved_count(item.substr(std::min(equals + 1, item.size()))));
    if (name == "cpu") {
      draft.cpus = count;
      draft.cpus_are_per_node = kPerNode;
    } else if (name == "node" && !kPerNode) {
      draft.node_count = count;
    } else if (name.starts_with("license/") && !kPerNode) {
      licenses.push_back(fmt::format("{}:{}", item.substr(0, equals).substr(name.find('/') + 1), count));
    } else {
      return fail(Fault::not_supported, "\"{:.60}\" cannot be reserved{}; {} can", name,
                  kPerNode ? " per node" : "", kPerNode ? "cpu" : "cpu, node and license/NAME");
    }
  }
  return licenses.empty() ? Result<>() : set_reserved_licenses(draft, {join(licenses)});
}

Result<std::uint32_t> purge_minutes(std::string_view item) {
  const std::size_t equals = item.find('=');
  if (equals == std::string_view::npos) return kDefaultPurgeMinutes;
  const auto minutes = parse_time_limit(item.substr(equals + 1));
  if (!minutes || *minutes == kUnlimited) return fail("Error parsing flags: \"{:.60}\" has a bad time", item);
  return *minutes;
}

// As in Slurm, `Flags=` adds to those that are set. A way of repeating takes the place of another.
Result<> set_flags(Draft& draft, KeyEdit edit) {
  std::uint32_t added = 0;
  std::uint32_t removed = 0;
  for (std::string_view item : split_list(edit.value)) {
    const bool removes = take_sign(item, edit.change) == '-';
    ALLOT_ASSIGN(const Resv::Flag flag, parse_reservation_flag(item.substr(0, item.find('='))));
    (removes ? removed : added) |= flag;
    if (flag == Resv::PURGE_COMP) {
      ALLOT_ASSIGN(const std::uint32_t minutes, purge_minutes(item));
      draft.record.set_purge_after_minutes(minutes);
    } else if (item.find('=') != std::string_view::npos) {
      return fail("Error parsing flags: \"{:.60}\" takes no value", item);
    }
  }
  if (std::popcount(added & kRepeatFlags) > 1) return fail("A reservation can repeat in only one way");
  if ((added & kRepeatFlags) != 0) removed |= kRepeatFlags;
  constexpr std::uint32_t kOnlyShown = Resv::SPEC_NODES | Resv::ALL_NODES;
  draft.record.set_flags((draft.record.flags() & ~(removed & ~kOnlyShown)) | (added & ~kOnlyShown));
  return {};
}

Result<> set_skip(Draft& draft, KeyEdit edit) {
  if (!edit.value.empty()) return fail("Skip takes no value");
  draft.skip = true;
  return {};
}

Result<> refuse_reservation_key(Draft& /*draft*/, KeyEdit edit) {
  return edit.value.empty() ? Result<>() : fail(Fault::not_supported);
}

constexpr ReservationKey kReservationKeys[] = {
    {"ReservationName|Reservations|Name"},
    {"StartTime"},
    {"EndTime"},
    {"Duration", set_duration, true},
    {"Nodes|Node|NodeList", set_reserved_nodes, true},
    {"NodeCnt|NodeCount", set_node_count},
    {"CoreCnt|CoreCount", set_core_count},
    {"TRES", set_reserved_tres<false>},
    {"TRESPerNode", set_reserved_tres<true>},
    {"Licenses", set_reserved_licenses},
    {"PartitionName", set_reservation_text<&Resv::mutable_partition>},
    {"Features", set_reservation_text<&Resv::mutable_features>},
    {"Users", set_names<&Resv::mutable_users, Fault::invalid_user>, true},
    {"Groups", set_groups, true},
    {"Accounts", set_names<&Resv::mutable_accounts, Fault::invalid_account>, true},
    {"QOS", set_names<&Resv::mutable_qos, Fault::invalid_qos>, true},
    {"AllowedPartitions", set_names<&Resv::mutable_allowed_partitions, Fault::invalid_partition>, true},
    {"Flags", set_flags, true},
    {"Comment", set_reservation_text<&Resv::mutable_comment>},
    {"Skip", set_skip},
    {"BurstBuffer", refuse_reservation_key},
    {"MaxStartDelay", refuse_reservation_key},
};

}  // namespace

std::span<const ReservationKey> reservation_keys() { return kReservationKeys; }

Result<> edit_reservation(ReservationDraft& draft, const pb::Setting& setting) {
  std::string_view name = setting.key();
  KeyEdit edit{trim(setting.value())};
  if (edit.value == "(null)") edit.value = {};  // As `scontrol show` prints an empty value.
  if (name.ends_with('+') || name.ends_with('-')) {
    edit.change = name.back();
    name.remove_suffix(1);
  }
  const ReservationKey* key = std::ranges::find_if(kReservationKeys, [&](const ReservationKey& known) {
    return known.apply != nullptr && equals_any_case(split(known.name, '|')[0], name);
  });
  if (key == std::end(kReservationKeys)) return fail("Unknown parameter {:.60}", name);
  if (edit.change != 0 && !key->takes_changes) return fail("{} takes neither += nor -=", name);
  return key->apply(draft, edit).map_error([&](Error error) {
    error.message += fmt::format(" ({}={:.60})", setting.key(), setting.value());
    return error;
  });
}

Result<std::vector<pb::Tres>> parse_reserved_licenses(std::string_view list) {
  std::vector<pb::Tres> licenses;
  for (const std::string_view item : split_list(list)) {
    const std::size_t mark = std::min(item.find_first_of(":*="), item.size());
    const auto count = mark == item.size() ? 1 : parse_count(item.substr(mark + 1));
    if (!count || *count > kMostReserved)
      return fail(Fault::invalid_license, "bad count in \"{:.60}\"", item);
    auto license = std::ranges::find_if(
        licenses, [&](const pb::Tres& known) { return equals_any_case(known.name(), item.substr(0, mark)); });
    if (license == licenses.end()) license = licenses.emplace(license);
    license->set_name(std::string(item.substr(0, mark)));
    license->set_count(license->count() + *count);
  }
  return licenses;
}

}  // namespace allot::model

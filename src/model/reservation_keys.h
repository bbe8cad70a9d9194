#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/reservation.h"

// The keys of `scontrol create reservation` and `scontrol update ReservationName=...`.
namespace allot::model {

// A reservation part way through a change. What depends on the cluster or the time is only noted here.
struct ReservationDraft {
  pb::Reservation record;
  std::optional<std::chrono::minutes> duration;
  std::chrono::minutes extension{0};
  std::optional<std::string> nodes;  // ALL, or a host list whose parts may be led by `+` or `-`.
  std::optional<std::uint32_t> node_count;
  std::optional<std::uint32_t> cpus;  // In place of record.core_count.
  bool cpus_are_per_node = false;
  bool skip = false;
};

struct KeyEdit {
  std::string_view value;
  char change = 0;  // + or -
};

struct ReservationKey {
  std::string_view name;  // `|` separates spellings, of which the first is the one that is sent.
  Result<> (*apply)(ReservationDraft&, KeyEdit) = nullptr;  // None if ReservationChange has a field for it.
  bool takes_changes = false;                               // `+=` and `-=`
};

std::span<const ReservationKey> reservation_keys();

Result<> edit_reservation(ReservationDraft& draft, const pb::Setting& setting);

// `fluent:20,ansys`, with each licence once.
Result<std::vector<pb::Tres>> parse_reserved_licenses(std::string_view list);

}  // namespace allot::model

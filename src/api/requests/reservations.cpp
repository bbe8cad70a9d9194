// Slurm's reservation_desc_msg, as the keys of `scontrol create reservation`. The controller reads those.

#include <algorithm>

#include "api/requests/requests.h"
#include "api/requests/values.h"
#include "base/text.h"
#include "cli/slurm/view/reservation_view.h"
#include "model/reservation.h"

namespace allot::api::requests {

struct Booking {
  pb::ReservationChange change;
  std::string duration_key = "Duration";
  std::string tres_key = "TRES";

  void set(std::string_view key, std::string_view value) {
    pb::Setting& setting = *change.add_settings();
    setting.set_key(std::string(key));
    setting.set_value(std::string(value));
  }

  Result<> set(std::string_view key, const In& in) {
    return in.text().map([&](const std::string& value) { set(key, value); });
  }

  Result<> set_names(std::string_view key, const In& in) {
    ALLOT_ASSIGN(const std::string names, in.text());
    ALLOT_TRY(check_listed(split_list(names).size()));
    set(key, names);
    return {};
  }
};

namespace {

constexpr std::size_t kMostReservationChanges = 1000;

// Some of Slurm's flags say how to take another field, and NO_ takes a flag away.
Result<> read_booking_flags(Booking& booking, const In& in) {
  ALLOT_ASSIGN(const std::string words, in.text().map(to_upper));
  std::vector<std::string> edits;
  for (const std::string_view word : split_list(words)) {
    if (word == "DURATION_PLUS" || word == "DURATION_MINUS") {
      booking.duration_key = word == "DURATION_PLUS" ? "Duration+" : "Duration-";
    } else if (word == "TRES_PER_NODE") {
      booking.tres_key = "TRESPerNode";
    } else if (word == "SKIP") {
      booking.set("Skip", "");
    } else if (word.starts_with("NO_") && !model::parse_reservation_flag(word)) {
      edits.push_back(fmt::format("-{}", word.substr(word.find('_') + 1)));
    } else if (word != "REOCCURRING") {  // Which only sums up others.
      edits.emplace_back(word);
    }
  }
  if (!edits.empty()) booking.set("Flags", join(edits));
  return {};
}

Result<> read_purge_time(Booking& booking, const In& in) {
  ALLOT_ASSIGN(const std::int64_t seconds, read_between(in, 0, INT32_MAX));
  if (seconds > 0) booking.set("Flags", fmt::format("PURGE_COMP={}", (seconds + 59) / 60));
  return {};
}

struct ReservedTres {
  std::string type;
  std::string name;
  std::string count;
};

constexpr Entry<ReservedTres> kTresEntries[] = {
    {"type", kText, "cpu, node or license",
     [](ReservedTres& t, const In& in) { return read_text(in, t.type); }},
    {"name", kText, "Of a licence", [](ReservedTres& t, const In& in) { return read_text(in, t.name); }},
    {"count", kInteger, "How many", [](ReservedTres& t, const In& in) { return read_text(in, t.count); }},
    {"id", kInteger, "Not needed", [](ReservedTres&, const In&) { return Result<>(); }},
};
constexpr Form<ReservedTres> kTresForm{"reservation_tres", kTresEntries};
constexpr Schema kTresForms = list_of(kTresForm);

Result<> read_reserved_tres(Booking& booking, const In& in) {
  std::vector<std::string> amounts;
  for (const In& item : in.items()) {
    ReservedTres tres;
    ALLOT_TRY(read_form(kTresForm, item, tres));
    amounts.push_back(
        fmt::format("{}{}{}={}", tres.type, tres.name.empty() ? "" : "/", tres.name, tres.count));
  }
  if (!amounts.empty()) booking.set(booking.tres_key, join(amounts));
  return {};
}

constexpr Entry<Booking> kBookingEntries[] = {
    {"name", kText, "One that exists is updated",
     [](Booking& b, const In& in) { return read_text(in, *b.change.mutable_name()); }},
    {"flags", kTexts, "NO_ before one takes it away", read_booking_flags},
    {"purge_completed/time", kLimit, "Idle seconds after which it goes", read_purge_time},
    {"start_time", kLimit, "In seconds since 1970",
     [](Booking& b, const In& in) {
       return read_time(in).map([&](auto ms) {
         if (ms) b.change.set_start_ms(*ms);
       });
     }},
    {"end_time", kLimit, "In seconds since 1970",
     [](Booking& b, const In& in) {
       return read_time(in).map([&](auto ms) {
         if (ms) b.change.set_end_ms(*ms);
       });
     }},
    {"duration", kLimit, "In minutes", [](Booking& b, const In& in) { return b.set(b.duration_key, in); }},
    {"node_list", kTexts, "These nodes", [](Booking& b, const In& in) { return b.set("Nodes", in); }},
    {"node_count", kLimit, "So many nodes", [](Booking& b, const In& in) { return b.set("NodeCnt", in); }},
    {"core_count", kLimit, "So many cores", [](Booking& b, const In& in) { return b.set("CoreCnt", in); }},
    {"tres", kTresForms, "So much of each", read_reserved_tres},
    {"licenses", kTexts, "NAME:COUNT for each",
     [](Booking& b, const In& in) { return b.set("Licenses", in); }},
    {"partition", kText, "That its nodes come from",
     [](Booking& b, const In& in) { return b.set("PartitionName", in); }},
    {"features", kText, "That its nodes must have",
     [](Booking& b, const In& in) { return b.set("Features", in); }},
    {"users", kTexts, "Who may use it", [](Booking& b, const In& in) { return b.set_names("Users", in); }},
    {"groups", kTexts, "Who may use it", [](Booking& b, const In& in) { return b.set_names("Groups", in); }},
    {"accounts", kTexts, "Who may use it",
     [](Booking& b, const In& in) { return b.set_names("Accounts", in); }},
    {"comment", kText, "A note", [](Booking& b, const In& in) { return b.set("Comment", in); }},
    {"burst_buffer"},
    {"max_start_delay"},
};
constexpr Schema kBookingForms = list_of(kBookingForm);

constexpr Entry<std::vector<In>> kBookingsEntries[] = {
    {"reservations", kBookingForms, "Made or changed in this order",
     [](std::vector<In>& items, const In& in) -> Result<> {
       items = in.items();
       return {};
     }},
};

}  // namespace

constinit const Form<Booking> kBookingForm{"reservation_desc_msg", kBookingEntries};
constinit const Form<std::vector<In>> kBookingsForm{"reservation_mod_req", kBookingsEntries};

Result<pb::ReservationChange> read_reservation(const In& body, const std::vector<std::string>& existing) {
  Booking booking;
  ALLOT_TRY(read_form(kBookingForm, body, booking));
  pb::ReservationChange& change = booking.change;
  if (change.name().empty()) change.clear_name();
  const bool exists = change.has_name() && std::ranges::count(existing, change.name()) > 0;
  change.set_verb(exists ? pb::PartitionChange::UPDATE : pb::PartitionChange::CREATE);
  return change;
}

Result<std::vector<pb::ReservationChange>> read_reservations(const In& body,
                                                             std::vector<std::string> existing) {
  std::vector<In> items;
  ALLOT_TRY(read_form(kBookingsForm, body, items));
  if (items.empty() || items.size() > kMostReservationChanges)
    return fail("reservations: expected from 1 to {}", kMostReservationChanges);
  std::vector<pb::ReservationChange> changes;
  for (const In& item : items) {
    ALLOT_ASSIGN(changes.emplace_back(), read_reservation(item, existing));
    existing.push_back(changes.back().name());
  }
  return changes;
}

Result<> check_members(const pb::ReservationChange& change, bool is_operator) {
  for (const pb::Setting& setting : change.settings()) {
    if (setting.key() != "Users" && setting.key() != "Groups") continue;
    if (!is_operator) return fail(Fault::access_denied, "only an operator may say who uses a reservation");
    ALLOT_TRY(cli::view::check_members(change.verb(), setting.value(), 0, setting.key() == "Groups"));
  }
  return {};
}

}  // namespace allot::api::requests

#include "cli/slurm/sreport/fields.h"

#include <pwd.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "base/timestamp.h"
#include "base/units.h"
#include "model/reservation.h"

namespace allot::cli::sreport {
namespace {

using L = const Line&;
using Parts = pb::UsageReport::Utilization;

constexpr int kPercentageWidth = 9;
constexpr int kTreeWidth = -20;

const pb::Reservation& booked(L line) { return line.occurrence->reservation(); }

const Parts& parts_of(L line) {
  return line.occurrence != nullptr ? line.occurrence->utilization(line.tres)
                                    : line.inquiry.report.cluster(line.tres);
}

std::string amount(L line, double seconds) {
  return line.inquiry.modes.time.show(seconds, parts_of(line).reported());
}

template <double (Parts::*kPart)() const>
std::string part(L line) {
  return amount(line, (parts_of(line).*kPart)());
}

std::string tres_count(L line) { return std::to_string(parts_of(line).count()); }
std::string date(std::int64_t ms) { return format_timestamp(from_ms(ms)); }

std::string duration(double seconds) {
  return format_long_duration(std::chrono::seconds{static_cast<std::int64_t>(seconds)});
}

std::string duration_between(std::int64_t from, std::int64_t until) {
  return format_long_duration(whole_seconds(from_ms(until)) - whole_seconds(from_ms(from)));
}

// A user has a line for each account and resource, and the name service may be slow.
std::string proper_name(L line) {
  static std::map<std::string, std::string> known;
  const auto [name, is_new] = known.try_emplace(line.row->user());
  const passwd* entry = is_new && line.row->has_uid() ? getpwuid(line.row->uid()) : nullptr;
  if (entry != nullptr && entry->pw_gecos != nullptr && name->first == entry->pw_name)
    name->second = split(entry->pw_gecos, ',').front();
  return name->second;
}

// By name: a reservation is not tied to associations here.
std::string admitted(L line) {
  std::vector<std::string> names;
  for (const auto* list : {&booked(line).accounts(), &booked(line).users(), &booked(line).groups()})
    names.insert(names.end(), list->begin(), list->end());
  return join(names);
}

std::string event_start(L line) { return date(line.event->start_ms()); }
std::string event_end(L line) { return line.event->has_end_ms() ? date(line.event->end_ms()) : "Unknown"; }

std::string event_duration(L line) {
  const pb::NodeEvent& event = *line.event;
  return duration_between(event.start_ms(), event.has_end_ms() ? event.end_ms() : to_ms(line.inquiry.now));
}

std::string event_tres(L line) {
  std::vector<std::string> items;
  for (const pb::Tres& tres : line.event->tres()) {
    items.push_back(
        fmt::format("{}={}", tres.name(),
                    tres.name() == "mem" ? format_memory({tres.count()}) : std::to_string(tres.count())));
  }
  return join(items);
}

std::string event_user(L line) {
  const pb::NodeEvent& event = *line.event;
  return event.reason_user().empty() ? "" : fmt::format("{}({})", event.reason_user(), event.reason_uid());
}

constexpr unsigned kTotals = utilization | kByUser | reservations;

// An abbreviation means the first that it fits.
constexpr Field kFields[] = {
    {"Cluster", "Cluster", 9, kTotals | job_sizes, [](L l) { return l.inquiry.cluster; }},
    {"Accounts", "Account", 15, by_account | top_users, [](L l) { return l.row->account(); }},
    {"Accounts", "Account", 9, job_sizes, [](L l) { return l.row->account(); }},
    {"Login", "Login", 9, kByUser, [](L l) { return l.row->user(); }},
    {"Proper", "Proper Name", 15, kByUser, proper_name},
    {"QOS", "QOS", 15, by_account, [](L l) { return l.row->qos(); }},
    {"Wckey", "WCKey", 15, by_wckey, [](L l) { return l.row->wckey(); }},
    {"Wckey", "Wckey", 9, job_sizes, [](L l) { return l.row->wckey(); }},
    {"Used", "Used", 8, kByUser, [](L l) { return amount(l, l.row->used(l.tres)); }, true},
    {"Energy", "Energy", 8, kByUser, [](L l) { return amount(l, 0); }, true},
    {"TresName", "TRES Name", 14, kTotals, [](L l) { return l.inquiry.report.tres(l.tres); }},
    {"TresCount", "TRES Count", 10, utilization | kByUser, tres_count},

    {"Allocated", "Allocated", 8, utilization, part<&Parts::allocated>, true},
    {"Down", "Down", 8, utilization, part<&Parts::down>, true},
    {"Idle", "Idle", 8, utilization, part<&Parts::idle>, true},
    {"OverCommitted", "Over Comm", 8, utilization, part<&Parts::overcommitted>, true},
    {"Planned", "Planned", 8, utilization, part<&Parts::planned>, true},
    {"PlannedDown", "PLND Down", 8, utilization, part<&Parts::planned_down>, true},
    {"Reported", "Reported", 8, utilization, part<&Parts::reported>, true},

    {"Allocated", "Allocated", 20, reservations, part<&Parts::allocated>, true},
    {"Associations", "Associations", 15, reservations, admitted},
    {"End", "End", 19, reservations, [](L l) { return date(booked(l).end_ms()); }},
    {"Flags", "Flags", 20, reservations, [](L l) { return model::describe_flags(booked(l)); }},
    {"Idle", "Idle", 20, reservations, part<&Parts::idle>, true},
    {"Name", "Name", 9, reservations, [](L l) { return booked(l).name(); }},
    {"Nodes", "Nodes", 15, reservations, [](L l) { return booked(l).nodes(); }},
    {"ReservationId", "Id", 8, reservations, [](L l) { return std::to_string(booked(l).key()); }},
    {"Start", "Start", 19, reservations, [](L l) { return date(booked(l).start_ms()); }},
    {"TotalTime", "TotalTime", 9, reservations,
     [](L l) { return duration_between(booked(l).start_ms(), booked(l).end_ms()); }},
    {"TresCount", "TRES count", 10, reservations, tres_count},
    {"TresTime", "TRES Time", 9, reservations, [](L l) { return duration(parts_of(l).reported()); }},

    {"Cluster", "Cluster", 10, events, [](L l) { return l.inquiry.cluster; }},
    {"ClusterNodes", "Cluster Nodes", 20, events, ""},
    {"Duration", "Duration", 13, events, event_duration},
    {"End", "TimeEnd", 19, events, event_end},
    {"Event", "Event", 7, events, "Node"},
    {"EventRaw", "EventRaw", 8, events, "2"},
    {"NodeName", "NodeName", -15, events, [](L l) { return l.event->node(); }},
    {"Reason", "Reason", 30, events, [](L l) { return l.event->reason(); }},
    {"Start", "TimeStart", 19, events, event_start},
    {"State", "State", 6, events, [](L l) { return l.event->state(); }},
    {"TimeEnd", "TimeEnd", 19, events, event_end},
    {"TimeStart", "TimeStart", 19, events, event_start},
    {"TRES", "TRES", 20, events, event_tres},
    {"User", "User", 10, events, event_user},
};

Result<const Field*> find_field(Kind kind, std::string_view name) {
  std::vector<std::string_view> names;
  for (const Field& field : kFields) {
    if ((field.kinds & kind) == 0) continue;
    if (!name.empty() && starts_with_any_case(field.name, name)) return &field;
    names.push_back(field.name);
  }
  return fail("Unknown field '{}'; this report has {}", name, join(names, ", "));
}

Column usual_column(const Field& field, const Inquiry& inquiry) {
  Column column{std::string(field.heading), field.width, field.is_amount};
  const TimeFormat& time = inquiry.modes.time;
  if (field.is_amount && time.with_percentage && !time.unit.empty()) column.width += kPercentageWidth;
  if (field.name == "Accounts" && inquiry.terms.tree) column.width = kTreeWidth;
  return column;
}

}  // namespace

Result<Layout> Layout::make(Kind kind, std::string_view format, const Inquiry& inquiry) {
  Layout layout;
  for (const std::string_view request : split_list(format)) {
    const auto asked = read_column(request);
    if (!asked) return fail("Unknown field '{}'; a width is a number up to {}", request, kWidestColumn);
    ALLOT_ASSIGN(const Field* const field, find_field(kind, asked->name));
    Column column = usual_column(*field, inquiry);
    if (asked->width) {
      column.width = *asked->width;
      column.grows = false;
    }
    layout.fields_.push_back(field);
    layout.columns_.push_back(std::move(column));
  }
  return layout;
}

bool Layout::shows(std::string_view field) const {
  return std::ranges::count(fields_, field, &Field::name) > 0;
}

std::vector<std::string> Layout::cells(const Line& line) const {
  std::vector<std::string> cells;
  cells.reserve(fields_.size());
  for (const Field* field : fields_) cells.push_back(field->value(line));
  return cells;
}

}  // namespace allot::cli::sreport

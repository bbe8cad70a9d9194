#include "cli/local/controller_set.h"

#include <algorithm>

#include "base/text.h"
#include "cli/local/port.h"

namespace allot::cli::local {
namespace {

constexpr std::string_view kNamesNote = "controllers";

}  // namespace

bool ControllerSet::Member::is_listening() const { return daemon.process() && !is_port_free(port); }

ControllerSet::ControllerSet(const Folder& folder) : folder_(folder) { recall(); }

// The first has the same files whether it has a name or not.
void ControllerSet::recall() {
  const std::string names = folder_.recall(kNamesNote).value_or("");
  members_.clear();
  for (const std::string_view name : split(names, ',')) {
    const std::string suffix = name.empty() ? "" : fmt::format("-{}", name);
    const std::string own = members_.empty() ? "" : suffix;
    Member member{std::string(name),
                  Daemon(folder_, "controller" + own, own == suffix ? "" : "controller" + suffix),
                  std::string(Folder::kPortNote) + own};
    member.port = parse_number<std::uint16_t>(folder_.recall(member.port_note).value_or("")).value_or(0);
    members_.push_back(std::move(member));
  }
}

std::vector<std::string> ControllerSet::names() const {
  std::vector<std::string> names;
  for (const Member& member : members_) {
    if (!member.name.empty()) names.push_back(member.name);
  }
  return names;
}

std::vector<Daemon> ControllerSet::daemons() const {
  std::vector<Daemon> daemons;
  std::ranges::transform(members_, std::back_inserter(daemons), &Member::daemon);
  return daemons;
}

std::string ControllerSet::addresses() const {
  std::vector<std::string> addresses;
  std::ranges::transform(members_, std::back_inserter(addresses), &Member::address);
  return join(addresses);
}

bool ControllerSet::is_any_alive() const {
  return std::ranges::any_of(members_,
                             [](const Member& member) { return member.daemon.process().has_value(); });
}

Result<> ControllerSet::replace(const std::vector<std::string>& names) {
  for (const Member& member : std::span(members_).subspan(1)) folder_.forget(member.port_note);
  ALLOT_TRY(folder_.remember(kNamesNote, join(names)));
  recall();
  return {};
}

bool ControllerSet::lacks_port(const Member& member) {
  return !member.daemon.process() && (member.port == 0 || !is_port_free(member.port));
}

bool ControllerSet::lacks_ports() const { return std::ranges::any_of(members_, lacks_port); }

Result<> ControllerSet::choose_ports() {
  for (Member& member : members_) {
    if (!lacks_port(member)) continue;
    do {
      ALLOT_ASSIGN(member.port, choose_port());
    } while (std::ranges::count(members_, member.port, &Member::port) > 1);
    ALLOT_TRY(folder_.remember(member.port_note, std::to_string(member.port)));
  }
  return {};
}

Result<> ControllerSet::stop(std::string_view leader) const {
  std::vector<Daemon> standbys;
  for (const Member& member : members_) {
    if (member.name != leader) standbys.push_back(member.daemon);
  }
  Result<> stopped = Daemon::stop(standbys);
  ALLOT_TRY(Daemon::stop(daemons()));
  return stopped;
}

}  // namespace allot::cli::local

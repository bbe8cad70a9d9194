#include "cli/why/phrases.h"

#include <pwd.h>

#include <algorithm>
#include <span>

#include "base/text.h"
#include "base/timestamp.h"
#include "base/units.h"
#include "cli/terminal.h"

namespace allot::cli::why {

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, agree(count, "", "s"));
}

std::string listed(const std::vector<std::string>& items) {
  if (items.size() < 2) return join(items);
  return join(std::span(items).first(items.size() - 1), ", ") + " and " + items.back();
}

std::string quoted(std::string_view text) { return '"' + printable(std::string(text)) + '"'; }

std::string span(Duration length) {
  using namespace std::chrono_literals;
  if (length < 1s) return fmt::format("{} ms", std::max(length, 0ms).count());
  const auto seconds = std::chrono::round<std::chrono::seconds>(length);
  if (seconds < 2min && seconds != 1min) return fmt::format("{} s", seconds.count());
  constexpr std::pair<std::chrono::minutes, std::string_view> kUnits[] = {
      {24h, "d"}, {1h, "h"}, {1min, "min"}};
  auto rest = std::chrono::round<std::chrono::minutes>(length);
  std::vector<std::string> parts;
  for (const auto& [unit, symbol] : kUnits) {
    if (rest >= unit) parts.push_back(fmt::format("{} {}", rest / unit, symbol));
    rest %= unit;
  }
  return join(parts, " ");
}

std::string time_limit(std::uint64_t minutes) {
  return minutes >= kUnlimited ? "unlimited time" : span(std::chrono::minutes{minutes});
}

std::string clock_time(Time time, Time now) {
  const std::string stamp = format_iso_timestamp(time);
  const std::size_t divide = stamp.find('T');
  const std::string date = stamp.substr(0, divide);
  const std::string hour_and_minute = stamp.substr(divide + 1, stamp.rfind(':') - divide - 1);
  return format_iso_timestamp(now).starts_with(date) ? hour_and_minute : date + " " + hour_and_minute;
}

std::string future_time(Time time, Time now) {
  if (time - now < std::chrono::seconds{1}) return "any moment";
  return fmt::format("{} (in {})", clock_time(time, now), span(time - now));
}

std::string amount_of(std::string_view resource, std::uint64_t count) {
  const auto things = [count](std::string_view noun) {
    return count == 0 ? fmt::format("no {}", noun) : counted(count, noun);
  };
  if (resource == "mem") return count == 0 ? "no memory" : format_memory({count}) + " of memory";
  if (resource == "cpu") return things("CPU");
  if (resource == "gres/gpu") return things("GPU");
  if (resource.starts_with("gres/gpu:"))
    return things(printable(std::string(resource.substr(resource.find(':') + 1))) + " GPU");
  const std::string name = printable(std::string(resource.substr(resource.find('/') + 1)));
  if (resource.starts_with("license/")) return things(name + " licence");
  if (!resource.starts_with("gres/")) return things(name);
  return count == 0 ? "no " + name : fmt::format("{} of {}", count, name);
}

std::string user_name(std::uint32_t uid) {
  passwd found{};
  passwd* entry = nullptr;
  std::vector<char> room(std::size_t{64} * 1024);
  getpwuid_r(uid, &found, room.data(), room.size(), &entry);  // The controller's threads call this too.
  return entry != nullptr ? entry->pw_name : fmt::format("uid {}", uid);
}

std::string name_of(const pb::Mention& mention) {
  if (mention.kind() == pb::Mention::JOB)
    return mention.has_name() ? "job " + mention.name() : "another user's job";
  const std::string_view kind =
      mention.kind() == pb::Mention::MAINTENANCE ? "maintenance reservation" : "reservation";
  return mention.has_name() ? fmt::format("{} {}", kind, printable(mention.name()))
                            : fmt::format("a {}", kind);
}

std::string names_of(const pb::Mentions& mentions) {
  std::vector<std::string> items;
  std::vector<std::string> reservations;
  for (const pb::Mention& mention : mentions.first()) {
    if (mention.kind() != pb::Mention::JOB) {
      reservations.push_back(name_of(mention));
    } else if (mention.has_name()) {
      items.push_back(mention.name());
    }
  }
  if (!items.empty()) items[0].insert(0, agree(items.size(), "job ", "jobs "));
  items.insert(items.end(), reservations.begin(), reservations.end());
  const std::size_t unnamed = mentions.count() - items.size();
  if (items.empty()) return unnamed == 1 ? "another user's job" : counted(unnamed, "job");
  if (unnamed > 0) items.push_back(fmt::format("{} more", unnamed));
  return listed(items);
}

std::string_view cause_of(pb::Reason::Code code) {
  using Reason = pb::Reason;
  switch (code) {
    case Reason::RESOURCES: return "for resources";
    case Reason::PRIORITY: return "for its turn in the order of priority";
    case Reason::DEPENDENCY: return "for a dependency";
    case Reason::DEPENDENCY_NEVER_SATISFIED: return "for a dependency that can never be satisfied";
    case Reason::BEGIN_TIME: return "for its begin time";
    case Reason::HELD_BY_USER: return "on its owner's hold";
    case Reason::HELD_BY_ADMIN: return "on an administrator's hold";
    case Reason::HELD_AFTER_REQUEUE: return "on hold after a requeue";
    case Reason::ARRAY_TASK_LIMIT: return "for room under its array's throttle";
    case Reason::LICENSES: return "for licences";
    case Reason::PARTITION_DOWN: return "for a partition that is down";
    case Reason::PARTITION_INACTIVE: return "for a partition that is inactive";
    case Reason::PARTITION_TIME_LIMIT: return "because of its partition's time limit";
    case Reason::PARTITION_NODE_LIMIT: return "because of its partition's node limit";
    case Reason::PARTITION_CONFIG: return "because of its partition's configuration";
    case Reason::NODES_UNAVAILABLE: return "for nodes that it names and that are out of service";
    case Reason::NODES_DOWN: return "for nodes that are down or drained";
    case Reason::BAD_CONSTRAINTS: return "because no nodes can meet its request";
    case Reason::RESERVATION: return "for its reservation to begin";
    case Reason::RESERVATION_DELETED: return "on hold after losing its reservation";
    case Reason::NODES_RESERVED: return "for nodes that are reserved";
    case Reason::NODES_IN_MAINTENANCE: return "for the end of maintenance";
    case Reason::HET_JOB: return "for the other components of its job";
    case Reason::HELD_AFTER_PROLOG: return "on hold after a failed prolog";
    case Reason::ASSOCIATION_LIMIT: return "for room under an account's limit";
    case Reason::QOS_LIMIT: return "for room under a QOS's limit";
    case Reason::INVALID_ACCOUNT: return "because its account is not valid";
    case Reason::INVALID_QOS: return "because its QOS is not valid";
    case Reason::ACCOUNT_NOT_ALLOWED: return "because its partition does not admit its account";
    case Reason::QOS_NOT_ALLOWED: return "because its partition does not admit its QOS";
    case Reason::QOS_USAGE_THRESHOLD: return "for its fair share to reach its QOS's threshold";
    case Reason::NODE_FENCING: return "for proof that its last attempt is dead";
    case Reason::NONE:
    case Reason::PROLOG:  // These two concern a job that has started.
    case Reason::CLEANING:
    case Reason::NON_ZERO_EXIT_CODE:  // These say why a job ended.
    case Reason::RAISED_SIGNAL:
    case Reason::TIME_LIMIT:
    case Reason::LAUNCH_FAILURE:
    case Reason::NODE_DOWN:
    case Reason::OUT_OF_MEMORY:
    case Reason::CLIENT_GONE:
    case Reason::DEADLINE: break;
  }
  return "in the queue while the controller was restarting";
}

std::string tabulate(const std::vector<Row>& rows) {
  std::size_t width = 0;
  for (const Row& row : rows) {
    if (!row.right.empty()) width = std::max(width, row.left.size());
  }
  std::string text;
  for (const auto& [left, right] : rows)
    text += right.empty() ? fmt::format("  {}\n", left) : fmt::format("  {:<{}}  {}\n", left, width, right);
  return text;
}

}  // namespace allot::cli::why

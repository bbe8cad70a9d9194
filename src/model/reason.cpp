#include <array>

#include <fmt/core.h>

#include "model/job_facts.h"
#include "model/limit_words.h"

namespace allot::model {
namespace {

// Formats, with {0} for the reason's subject, {1} for what is wanted and {2} for what is available.
struct ReasonWords {
  std::string_view name;
  std::string_view detail;
};

// Indexed by pb::Reason::Code.
constexpr std::array<ReasonWords, pb::Reason::Code_ARRAYSIZE> kReasonWords{{
    {"None", ""},
    {"Resources", ""},
    {"Priority", ""},
    {"Dependency", ""},
    {"DependencyNeverSatisfied", ""},
    {"BeginTime", ""},
    {"JobHeldUser", ""},
    {"JobHeldAdmin", ""},
    {"job requeued in held state", ""},
    {"JobArrayTaskLimit", ""},
    {"Licenses", "it needs {1} of licence {0}, and {2} are free"},
    {"PartitionDown", "partition {0} is down"},
    {"PartitionInactive", "partition {0} is inactive"},
    {"PartitionTimeLimit", "it asks for {1} minutes, and partition {0} allows {2}"},
    {"PartitionNodeLimit", "it asks for {1} nodes, and the bound in partition {0} is {2}"},
    {"PartitionConfig", "{0}"},
    {"ReqNodeNotAvail, UnavailableNodes:{0}", ""},
    {"Nodes required for job are DOWN, DRAINED or reserved for jobs in higher priority partitions", ""},
    {"BadConstraints", "{0}"},
    {"NonZeroExitCode", ""},
    {"RaisedSignal:{1}({0})", ""},
    {"TimeLimit", ""},
    {"JobLaunchFailure", "{0}"},
    {"NodeDown", "{0}"},
    {"DeadLine", ""},
    {"Reservation", "reservation {0} has not begun"},
    {"ReservationDeleted", "reservation {0} has ended, or no longer admits it"},
    {"ReqNodeNotAvail, May be reserved for other job", "reservation {0} has nodes that it needs"},
    {"ReqNodeNotAvail, Reserved for maintenance", "it would not end before maintenance {0}"},
    {"Prolog", "it awaits the prolog on {0}"},
    {"Cleaning", "it awaits {0}"},
    {"OutOfMemory", "it used {1} KiB on {0}, and its limit is {2} KiB"},
    {"InactiveLimit", "{0}"},
    {"Resources", "it can start only together with component {0}"},
    {"launch failed requeued held", "{0}"},
    {"AssociationResourceLimit", ""},
    {"QOSResourceLimit", ""},
    {"InvalidAccount", "{0}"},
    {"InvalidQOS", "{0}"},
    {"AccountNotAllowed", "{0}"},
    {"QOSNotAllowed", "{0}"},
    {"QOSUsageThreshold", "{0}"},
    {"NodeFencing", "its last attempt may still run on {0}"},
}};

std::string fill_in(std::string_view words, const pb::Reason& reason) {
  return fmt::format(fmt::runtime(words), reason.subject(), reason.wanted(), reason.available());
}

}  // namespace

std::string reason_name(const pb::Reason& reason) {
  if (reason.has_limit()) return limit_reason_name(reason.limit());
  return fill_in(kReasonWords.at(reason.code()).name, reason);
}

std::string reason_detail(const pb::Reason& reason) {
  if (reason.has_limit()) return limit_detail(reason.limit());
  return fill_in(kReasonWords.at(reason.code()).detail, reason);
}

}  // namespace allot::model

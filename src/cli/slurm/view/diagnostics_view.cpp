#include "cli/slurm/view/diagnostics_view.h"

#include <algorithm>

#include "client.pb.h"

namespace allot::cli::view {
namespace {

struct KindName {
  int field;
  std::string_view name;
};

// Slurm's word for the like request, where there is one.
constexpr KindName kKindNames[] = {
    {pb::Request::BODY_NOT_SET, "UNREADABLE"},
    {pb::Request::kSubmit, "REQUEST_SUBMIT_BATCH_JOB"},
    {pb::Request::kJobQuery, "REQUEST_JOB_INFO"},
    {pb::Request::kHistoryQuery, "REQUEST_JOB_HISTORY"},
    {pb::Request::kJobAction, "REQUEST_JOB_ACTION"},
    {pb::Request::kJobUpdate, "REQUEST_UPDATE_JOB"},
    {pb::Request::kJobWait, "REQUEST_JOB_WAIT"},
    {pb::Request::kScriptQuery, "REQUEST_BATCH_SCRIPT"},
    {pb::Request::kNodeQuery, "REQUEST_NODE_INFO"},
    {pb::Request::kNodeUpdate, "REQUEST_UPDATE_NODE"},
    {pb::Request::kPartitionChange, "REQUEST_UPDATE_PARTITION"},
    {pb::Request::kClusterQuery, "REQUEST_PARTITION_INFO"},
    {pb::Request::kReconfigure, "REQUEST_RECONFIGURE"},
    {pb::Request::kReservationChange, "REQUEST_UPDATE_RESERVATION"},
    {pb::Request::kWhyQuery, "REQUEST_WHY"},
    {pb::Request::kCreateStep, "REQUEST_JOB_STEP_CREATE"},
    {pb::Request::kGrantQuery, "REQUEST_STEP_GRANT"},
    {pb::Request::kWatch, "REQUEST_JOB_WATCH"},
    {pb::Request::kRelease, "REQUEST_COMPLETE_JOB_ALLOCATION"},
    {pb::Request::kRegistryChange, "REQUEST_UPDATE_ACCOUNTS"},
    {pb::Request::kRegistryQuery, "REQUEST_ACCOUNT_INFO"},
    {pb::Request::kTransactionQuery, "REQUEST_TRANSACTION_INFO"},
    {pb::Request::kShareQuery, "REQUEST_SHARE_INFO"},
    {pb::Request::kUsageQuery, "REQUEST_USAGE_REPORT"},
    {pb::Request::kLimitsQuery, "REQUEST_ASSOC_MGR_INFO"},
    {pb::Request::kDiagnosticsQuery, "REQUEST_STATS_INFO"},
    {pb::Request::kTakeover, "REQUEST_TAKEOVER"},
    {pb::Request::kArchive, "REQUEST_ARCHIVE"},
    {pb::Request::kRevocationChange, "REQUEST_UPDATE_REVOCATIONS"},
    {pb::Request::kRevocationQuery, "REQUEST_REVOCATION_INFO"},
    {pb::Request::kTokenChange, "REQUEST_AUTH_TOKEN"},
    {pb::Request::kTokenQuery, "REQUEST_TOKEN_INFO"},
    {pb::Request::kEventQuery, "REQUEST_EVENTS"},
    {pb::Request::kPlanQuery, "REQUEST_PLAN"},
    {pb::Request::kWorkQuery, "REQUEST_WORK_REPORT"},
};

}  // namespace

std::string_view request_kind_name(std::uint32_t field) {
  const KindName* found = std::ranges::find(kKindNames, static_cast<int>(field), &KindName::field);
  return found == std::end(kKindNames) ? "UNKNOWN" : found->name;
}

}  // namespace allot::cli::view

#include "api/slurm/shares.h"

#include <algorithm>

#include "api/reply.h"
#include "cli/slurm/view/share_view.h"

namespace allot::api::slurm {
namespace {

using cli::view::ShareLine;
using SharePages = std::vector<pb::SharePage>;

constexpr std::uint64_t kSecondsInMinute = 60;

struct Amount {
  std::string_view tres;
  std::optional<std::uint64_t> count;
};

// One for each of the cluster's resources.
std::vector<Amount> amounts(const ShareLine& line,
                            const google::protobuf::RepeatedPtrField<pb::Tres>& minutes, std::uint64_t factor,
                            std::optional<std::uint64_t> otherwise) {
  std::vector<Amount> all;
  for (const std::string& name : line.page->tres()) {
    const auto found = std::ranges::find(minutes, name, &pb::Tres::name);
    all.push_back({name, found == minutes.end() ? otherwise : found->count() * factor});
  }
  return all;
}

constexpr Field<Amount> kAmountName{"name", kText, "The resource",
                                    [](const Amount& it, Out out) { out(it.tres); }};
void write_amount(const Amount& amount, Out out) { amount.count ? out(*amount.count) : out.infinite(); }

constexpr Field<Amount> kTresLimitFields[] = {kAmountName, {"value", kLimit, "How much", write_amount}};
constexpr Field<Amount> kTresUsageFields[] = {kAmountName, {"value", kReal, "How much", write_amount}};
constexpr Shape<Amount> kTresLimit{"shares_uint64_tres", kTresLimitFields};
constexpr Shape<Amount> kTresUsage{"shares_float128_tres", kTresUsageFields};
constexpr Schema kTresLimits = list_of(kTresLimit);
constexpr Schema kTresUsages = list_of(kTresUsage);
constexpr Schema kShareTypes = flags("USER|ASSOCIATION");

void write_if(bool is_known, double value, Out out) { is_known ? out(value) : out(std::nullopt); }

constexpr Field<ShareLine> kShareFields[] = {
    {"id", kInteger, "The association", [](const ShareLine& s, Out out) { out(s.row->id()); }},
    {"cluster", kText, "The cluster's name", [](const ShareLine& s, Out out) { out(s.page->cluster()); }},
    {"name", kText, "The user, or else the account",
     [](const ShareLine& s, Out out) {
       out(s.row->has_user() ? std::string_view(s.row->user()) : cli::view::account_above(*s.row, 0));
     }},
    {"parent", kText, "The account above it",
     [](const ShareLine& s, Out out) { out(cli::view::account_above(*s.row, s.row->has_user() ? 0 : 1)); }},
    {"partition", kText, "If the association has one",
     [](const ShareLine& s, Out out) { out(s.row->partition()); }},
    {"type", kShareTypes, "ASSOCIATION is an account",
     [](const ShareLine& s, Out out) { out(s.row->has_user() ? "USER" : "ASSOCIATION"); }},
    {"shares", kLimit, "Unset if it takes its parent's",
     [](const ShareLine& s, Out out) { s.row->has_shares() ? out(s.row->shares()) : out(std::nullopt); }},
    {"shares_normalized", kRealLimit, "Its part of the shares",
     [](const ShareLine& s, Out out) { write_if(s.row->has_normal_shares(), s.row->normal_shares(), out); }},
    {"usage", kInteger, "In billing-seconds, decayed",
     [](const ShareLine& s, Out out) { out(static_cast<std::int64_t>(s.row->raw_usage())); }},
    {"usage_normalized", kRealLimit, "Its part of all usage",
     [](const ShareLine& s, Out out) { write_if(s.row->has_normal_usage(), s.row->normal_usage(), out); }},
    {"effective_usage", kRealLimit, "The usage that counts against it",
     [](const ShareLine& s, Out out) {
       write_if(s.row->has_effective_usage(), s.row->effective_usage(), out);
     }},
    {"fairshare/factor", kRealLimit, "From 0 to 1",
     [](const ShareLine& s, Out out) { write_if(s.row->has_fair_share(), s.row->fair_share(), out); }},
    {"fairshare/level", kRealLimit, "Fair Tree's LevelFS",
     [](const ShareLine& s, Out out) { write_if(s.row->has_level(), s.row->level(), out); }},
    {"tres/run_seconds", kTresLimits, "What running jobs may yet use",
     [](const ShareLine& s, Out out) {
       out.each(kTresLimit, amounts(s, s.row->to_come(), kSecondsInMinute, 0));
     }},
    {"tres/group_minutes", kTresLimits, "GrpTRESMins",
     [](const ShareLine& s, Out out) { out.each(kTresLimit, amounts(s, s.row->budget(), 1, std::nullopt)); }},
    {"tres/usage", kTresUsages, "Used, in seconds, to the minute",
     [](const ShareLine& s, Out out) {
       out.each(kTresUsage, amounts(s, s.row->spent(), kSecondsInMinute, 0));
     }},
};
constexpr Shape<ShareLine> kShare{"assoc_shares_obj_wrap", kShareFields};
constexpr Schema kShareList = list_of(kShare);

void write_total_shares(const SharePages& pages, Out out) {
  std::uint64_t total = 0;
  for (const pb::SharePage& page : pages) {
    for (const pb::ShareRow& row : page.rows()) total += row.shares();
  }
  out(total);
}

constexpr Field<SharePages> kSharesFields[] = {
    {"shares/shares", kShareList, "In the order of the tree",
     [](const SharePages& pages, Out out) { out.each(kShare, cli::view::arrange_shares(pages)); }},
    {"shares/total_shares", kInteger, "Of those listed", write_total_shares},
};

}  // namespace

constinit const Shape<SharePages> kSharesReply = reply("openapi_shares_resp", kSharesFields);

}  // namespace allot::api::slurm

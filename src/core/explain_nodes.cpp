#include "core/explain_nodes.h"

#include <algorithm>

#include "base/hostlist.h"
#include "base/text.h"
#include "base/units.h"
#include "core/licenses.h"
#include "core/privacy.h"

namespace allot::core {
namespace {

using Finding = pb::NodeFinding;

constexpr std::size_t kMostNodesJudged = 10'000;  // Over all of a job's partitions.
constexpr std::size_t kMostNodesNamed = 1000;
constexpr std::size_t kMostFindingsWithOwnDetail = 12;
constexpr std::size_t kMostLicenseClaimants = 5;

// Sorts a partition's nodes into findings: whole sets where it can, and then one node at a time.
class NodeCensus {
 public:
  NodeCensus(const Inquiry& inquiry, const sched::Search& search, std::size_t most_judged)
      : inquiry_(inquiry),
        search_(search),
        most_judged_(most_judged),
        rest_(search.view().partition->nodes) {}

  void take(const std::string& constraint, pb::Prospect& prospect) {
    for (const auto& [kind, nodes] : sched::nodes_ruled_out(search_.demand()))
      settle(nodes, {kind}, kind == Finding::LACKS_FEATURE ? constraint : "");
    for (const sched::Bucket& bucket : inquiry_.state.scheduler->inventory().buckets()) {
      if (!bucket.nodes.intersects(rest_)) continue;
      // Like nodes may yet differ in how much memory they really have.
      const sched::NodeVerdict size = sched::judge_size(search_, bucket.example);
      if (size.kind == Finding::TOO_SMALL && size.shortfall.resource != "mem") settle(bucket.nodes, size, "");
    }
    const sched::NodeSet& usable = search_.timeline().usable();
    judge_each(rest_ & search_.demand().required, most_judged_);
    judge_each(rest_ - usable, most_judged_ / 2);
    judge_each(rest_ & usable, most_judged_);
    settle(sched::NodeSet(rest_), {Finding::NOT_EXAMINED}, "");
    for (const auto& [key, builder] : findings_) add_room(*prospect.add_nodes() = builder.build(inquiry_));
  }

 private:
  FindingBuilder& builder_for(const sched::NodeVerdict& verdict, const std::string& detail) {
    // How much there is of what is reserved or booked does not matter, only who has it.
    const bool is_lack = verdict.kind == Finding::TOO_SMALL || verdict.kind == Finding::BUSY;
    Key key{verdict.kind, is_lack ? verdict.shortfall.resource : detail};
    if (!is_lack && findings_.size() >= kMostFindingsWithOwnDetail && !findings_.contains(key))
      key.second.clear();
    FindingBuilder& builder =
        findings_.try_emplace(key, verdict.kind, is_lack ? "" : key.second).first->second;
    builder.add(verdict);
    return builder;
  }

  void settle(const sched::NodeSet& nodes, const sched::NodeVerdict& verdict, const std::string& detail) {
    if (!nodes.intersects(rest_)) return;
    builder_for(verdict, detail).add_nodes(nodes & rest_);
    rest_ -= nodes;
  }

  void judge_each(const sched::NodeSet& nodes, std::size_t most) {
    const bool may_see = may_see_nodes(inquiry_.state, inquiry_.actor);
    for (auto index = nodes.find_first(); index != sched::NodeSet::npos && judged_ < most;
         index = nodes.find_next(index)) {
      ++judged_;
      rest_.reset(index);
      sched::NodeVerdict verdict = sched::judge_node(search_, index);
      const Node& node = *inquiry_.state.configured_nodes[index];
      const bool is_out = verdict.kind == Finding::DOWN;
      if (is_out) verdict.kind = outage_of(node);
      builder_for(verdict, is_out && may_see ? node.record.reason() : "").add_node(index);
      if (verdict.kind == Finding::HAS_ROOM) offers_.push_back({index, verdict.most});
    }
  }

  // Says so if the nodes that have room cannot take the whole job between them.
  void add_room(Finding& finding) const {
    if (finding.kind() != Finding::HAS_ROOM) return;
    if (sched::lacks_a_named_node(search_)) return finding.set_resource("named_node");
    if (findings_.contains({Finding::NOT_EXAMINED, ""})) return;
    sched::OfferTotals room;
    for (const sched::Offer& offer : offers_) room.add(offer);
    const sched::Demand& demand = search_.demand();
    const std::tuple<const char*, std::uint64_t, std::uint64_t> counts[] = {
        {"gres/gpu", demand.job_gpus, room.gpus}, {"task", demand.tasks, room.tasks}};
    for (const auto& [resource, wanted, there] : counts) {
      if (there >= wanted) continue;
      finding.set_resource(resource);
      finding.set_wanted(wanted);
      finding.set_least(there);
      finding.set_most(there);
      return;
    }
    if (room.cover(demand) && !sched::choose(demand, search_.timeline().inventory(), offers_))
      finding.set_resource("arrangement");
  }

  using Key = std::pair<Finding::Kind, std::string>;

  const Inquiry& inquiry_;
  const sched::Search& search_;
  std::size_t most_judged_;
  sched::NodeSet rest_;
  std::map<Key, FindingBuilder> findings_;
  std::size_t judged_ = 0;
  std::vector<sched::Offer> offers_;
};

pb::LicenseFinding license_finding(const Inquiry& inquiry, const sched::LicenseVerdict& verdict) {
  const model::License& license = inquiry.state.scheduler->inventory().licenses()[verdict.need.license];
  pb::LicenseFinding finding;
  finding.set_name(license.name);
  finding.set_wanted(verdict.need.count);
  finding.set_total(license.count);
  finding.set_free(verdict.free);
  if (license.is_remote) *finding.mutable_remote() = describe_remote(inquiry.state, license);
  pb::Mentions& mentions = *finding.mutable_claimants();
  mentions.set_count(static_cast<std::uint32_t>(verdict.claimants.size()));
  for (const sched::Claimant& claimant :
       std::span(verdict.claimants).first(std::min(verdict.claimants.size(), kMostLicenseClaimants))) {
    (*mentions.add_first() = inquiry.mention(claimant)).set_licenses(claimant.count);
  }
  return finding;
}

// The scheduler knows nothing of the alternatives that ask for more local licences than there are.
void add_impossible_choices(const sched::Inventory& inventory, std::string_view list,
                            pb::Prospect& prospect) {
  for (const std::string_view choice : split(list, '|')) {
    const std::string_view item = trim(choice);
    const std::size_t mark = item.find_first_of(":*=");
    if (mark == std::string_view::npos) continue;
    const auto index = inventory.find_license(item.substr(0, mark));
    const auto count = parse_count(item.substr(mark + 1));
    if (!index || !count || *count <= inventory.licenses()[*index].count) continue;
    const auto is_told = [&](const pb::LicenseFinding& told) {
      return told.name() == inventory.licenses()[*index].name && told.wanted() == *count;
    };
    if (std::ranges::any_of(prospect.licenses(), is_told)) continue;
    pb::LicenseFinding& finding = *prospect.add_licenses();
    finding.set_name(inventory.licenses()[*index].name);
    finding.set_wanted(*count);
    finding.set_total(inventory.licenses()[*index].count);
  }
}

}  // namespace

sched::Search search_of(const State& state, const sched::Candidate& candidate, const sched::Shape& shape) {
  return state.scheduler->search_for(shape, state.scheduler->ticket_of(candidate, shape));
}

Finding::Kind outage_of(const Node& node) {
  if (node.is_down()) return Finding::DOWN;
  return node.is_drained() ? Finding::DRAINED : Finding::NOT_RESPONDING;
}

FindingBuilder::FindingBuilder(Finding::Kind kind, const std::string& detail) {
  finding_.set_kind(kind);
  if (!detail.empty()) finding_.set_detail(detail);
}

void FindingBuilder::add(const sched::NodeVerdict& verdict) {
  claimants_.add(verdict.claimants);
  if (verdict.kind != Finding::TOO_SMALL && verdict.kind != Finding::BUSY) return;
  const auto& [resource, wanted, available] = verdict.shortfall;
  finding_.set_least(finding_.has_least() ? std::min(finding_.least(), available) : available);
  finding_.set_most(std::max(finding_.most(), available));
  finding_.set_wanted(std::max(finding_.wanted(), wanted));
  finding_.set_resource(resource);
}

void FindingBuilder::add_node(sched::NodeIndex node) {
  finding_.set_count(finding_.count() + 1);
  if (named_.size() < kMostNodesNamed) named_.push_back(node);
}

void FindingBuilder::add_nodes(const sched::NodeSet& nodes) {
  finding_.set_count(finding_.count() + static_cast<std::uint32_t>(nodes.count()));
  for (auto node = nodes.find_first(); node != sched::NodeSet::npos && named_.size() < kMostNodesNamed;
       node = nodes.find_next(node))
    named_.push_back(node);
}

Finding FindingBuilder::build(const Inquiry& inquiry) const {
  Finding finding = finding_;
  if (!claimants_.empty()) *finding.mutable_claimants() = claimants_.mentions(inquiry);
  if (named_.empty() || !may_see_nodes(inquiry.state, inquiry.actor)) return finding;
  std::vector<std::string> names;
  names.reserve(named_.size());
  for (const sched::NodeIndex node : named_) names.push_back(inquiry.state.configured_nodes[node]->name());
  finding.set_named(static_cast<std::uint32_t>(names.size()));
  finding.set_nodes(fold_sorted_hostlist(std::move(names)));
  return finding;
}

void explain_resources(const Inquiry& inquiry, const pb::Resources& asked, const sched::Candidate& candidate,
                       const sched::Shape& shape, pb::Prospect& prospect) {
  const sched::Search search = search_of(inquiry.state, candidate, shape);
  NodeCensus(inquiry, search, kMostNodesJudged / candidate.shapes.size()).take(asked.constraint(), prospect);
  for (const sched::LicenseVerdict& verdict : sched::judge_licenses(search))
    *prospect.add_licenses() = license_finding(inquiry, verdict);
  if (!prospect.licenses().empty())
    add_impossible_choices(search.timeline().inventory(), asked.licenses(), prospect);
}

}  // namespace allot::core

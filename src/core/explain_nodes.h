#pragma once

#include "core/explain.h"

// What a waiting job finds on nodes.
namespace allot::core {

// The one that the scheduler makes for the job, in a shape that has no obstacle.
sched::Search search_of(const State& state, const sched::Candidate& candidate, const sched::Shape& shape);

// DOWN, DRAINED or NOT_RESPONDING, for a node that the scheduler may not use.
pb::NodeFinding::Kind outage_of(const Node& node);

// Gathers like verdicts into one finding.
class FindingBuilder {
 public:
  FindingBuilder(pb::NodeFinding::Kind kind, const std::string& detail);

  void add(const sched::NodeVerdict& verdict);
  void add_node(sched::NodeIndex node);
  void add_nodes(const sched::NodeSet& nodes);
  pb::NodeFinding build(const Inquiry& inquiry) const;

 private:
  pb::NodeFinding finding_;
  std::vector<sched::NodeIndex> named_;
  Claimants claimants_;
};

// Adds the findings on the partition's nodes, and on the job's licences.
void explain_resources(const Inquiry& inquiry, const pb::Resources& asked, const sched::Candidate& candidate,
                       const sched::Shape& shape, pb::Prospect& prospect);

}  // namespace allot::core

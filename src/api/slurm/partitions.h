#pragma once

#include <optional>
#include <string>

#include "api/shape.h"
#include "model/asker.h"

namespace allot::api::slurm {

struct Partitions {
  model::Asker& controller;
  std::optional<std::string> name;  // Which must exist. Absent: all of them.
  bool with_hidden = false;
};

extern const Shape<Partitions> kPartitionsReply;

struct PartitionInCluster {
  const pb::Partition& spec;
  const pb::ClusterView::PartitionView& totals;
  const pb::Reply& reply;  // That holds both.
};

extern const Shape<PartitionInCluster> kPartitionInfo;

void write_maximum(std::uint32_t count, Out out);  // 0 is infinite.

}  // namespace allot::api::slurm

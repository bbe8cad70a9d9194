#pragma once

#include "client.pb.h"
#include "filter/value.h"

// What a script may read of jobs, partitions and reservations, under Slurm's names.
namespace allot::filter {

Record record_of(const pb::JobRecord& job, const pb::Submission& submission);
Record record_of(const pb::ClusterView::PartitionView& view);
Record record_of(const pb::Reservation& reservation);

}  // namespace allot::filter

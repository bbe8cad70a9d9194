#pragma once

#include "api/shape.h"
#include "diagnostics.pb.h"

namespace allot::api::slurm {

struct Statistics {
  const pb::Diagnostics& found;
  Time now;
};

extern const Shape<Statistics> kStatisticsReply;

}  // namespace allot::api::slurm

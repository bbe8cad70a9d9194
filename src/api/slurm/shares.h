#pragma once

#include <vector>

#include "api/shape.h"
#include "shares.pb.h"

namespace allot::api::slurm {

// The pages of a ShareQuery that had `with_tres`.
extern const Shape<std::vector<pb::SharePage>> kSharesReply;

}  // namespace allot::api::slurm

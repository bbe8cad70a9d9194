#pragma once

#include <string>

#include "job.pb.h"

// The words for a limit of an association or a QOS.
namespace allot::model {

// Slurm's reason for a job that it holds back: AssocGrpCpuLimit, QOSMaxJobsPerUserLimit.
std::string limit_reason_name(const pb::BindingLimit& limit);

std::string limit_amount(const pb::Limit& limit, std::uint64_t count);  // In its units: 4, 2G, 01:00:00.
std::string limit_setting(const pb::Limit& limit);                      // GrpTRES=cpu=4
std::string limit_holder(const pb::BindingLimit& limit);                // user ann in account lab, QOS long

// All of the above, with the numbers that it has.
std::string limit_detail(const pb::BindingLimit& limit);

}  // namespace allot::model

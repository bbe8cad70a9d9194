#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "job.pb.h"

namespace allot::model {

// The words of --mail-type and their bits, in the order in which Slurm shows them.
inline constexpr std::pair<std::string_view, std::uint32_t> kMailEvents[] = {
    {"ARRAY_TASKS", pb::MAIL_ARRAY_TASKS},
    {"INVALID_DEPEND", pb::MAIL_INVALID_DEPEND},
    {"BEGIN", pb::MAIL_BEGIN},
    {"END", pb::MAIL_END},
    {"FAIL", pb::MAIL_FAIL},
    {"REQUEUE", pb::MAIL_REQUEUE},
    {"STAGE_OUT", pb::MAIL_STAGE_OUT},
    {"TIME_LIMIT", pb::MAIL_TIME_LIMIT},
    {"TIME_LIMIT_90", pb::MAIL_TIME_LIMIT_90},
    {"TIME_LIMIT_80", pb::MAIL_TIME_LIMIT_80},
    {"TIME_LIMIT_50", pb::MAIL_TIME_LIMIT_50},
    {"NONE", 0},
    {"ALL", pb::MAIL_BEGIN | pb::MAIL_END | pb::MAIL_FAIL | pb::MAIL_REQUEUE | pb::MAIL_INVALID_DEPEND |
                pb::MAIL_STAGE_OUT},
};

}  // namespace allot::model

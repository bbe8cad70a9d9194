#pragma once

#include "base/result.h"
#include "filter/value.h"
#include "job.pb.h"

// The parts of a request that Slurm spells in one string or one word of bits.
namespace allot::filter {

enum class Per { job, node, socket, task };

// `gres/gpu:a100:2,gres/fpga`. Either of `gres/` and `gres:`, or neither, may lead an item that is written.
std::string tres_per(const pb::Resources& resources, Per per);
Result<> set_tres_per(pb::Resources& resources, Per per, std::string_view list);

// The N of `gres/gpu:N`.
Result<std::uint32_t> amount_per_gpu(std::string_view text);

std::int64_t mail_bits(std::uint32_t events);
Result<std::uint32_t> mail_events(std::int64_t bits);

std::int64_t flag_bits(const pb::JobRequest& request);
Result<> set_flag_bits(pb::JobRequest& request, std::int64_t bits);

// slurm.SUCCESS, slurm.NO_VAL and their kin.
Record constants();

// What a user is told when a script returns this.
std::string words_for_code(std::int64_t code);

}  // namespace allot::filter

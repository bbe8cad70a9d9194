#pragma once

#include "sched/demand.h"

// The steps of resolve_demand, in the order in which they are taken.
namespace allot::sched::resolve {

// Together these keep every product of a request's numbers within 64 bits.
inline constexpr std::uint32_t kMostCpusPerTask = 65'535;
inline constexpr std::uint32_t kMostTasks = 1U << 26;
inline constexpr std::uint64_t kMostMemoryMib = std::uint64_t{1} << 36;
inline constexpr std::uint64_t kMostGpus = 1U << 24;
inline constexpr std::uint64_t kMostGresPerTask = std::uint64_t{1} << 37;
inline constexpr std::uint64_t kMostLicenses = 1U << 31;

// Items of `name[:type][:count]`, or without the name if `implied_name` gives it.
Result<std::vector<GresNeed>> parse_gres_list(std::string_view list, std::string_view implied_name,
                                              GresNeed::Per per, const model::Settings& settings);

// GPUs that are counted in two ways at once may fix the number of nodes or of tasks.
Result<> gres(const pb::Resources& asked, const model::Settings& settings, Demand& demand);

// Which nodes, how many, and how they lie.
Result<> nodes(const pb::Resources& asked, const Partition& partition, const Inventory& inventory,
               const model::Settings& settings, Demand& demand);

// Simplifies what is counted for the job, now that the nodes are bounded.
Result<> job_gpus(Demand& demand);

Result<> licenses(const pb::Resources& asked, const Inventory& inventory, const model::Settings& settings,
                  Demand& demand);

}  // namespace allot::sched::resolve

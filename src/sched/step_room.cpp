#include "sched/step_room.h"

#include <algorithm>
#include <ranges>

#include "sched/cpu_picker.h"

namespace allot::sched {
namespace {

std::vector<std::uint32_t> cpus_listed_in(const pb::NodeShare& share) {
  std::vector<std::uint32_t> cpus;
  for (int range = 0; range + 1 < share.cpu_ranges_size(); range += 2) {
    for (std::uint32_t cpu = share.cpu_ranges(range); cpu <= share.cpu_ranges(range + 1); ++cpu)
      cpus.push_back(cpu);
  }
  return cpus;
}

bool is_of_kind(const pb::GresShare& gres, const GresNeed& need) {
  return gres.name() == need.name && (need.type.empty() || gres.type() == need.type);
}

std::uint64_t wanted_by(const GresNeed& need, StepPart part) {
  if (need.per == GresNeed::Per::job) return part.gpus;
  return need.per == GresNeed::Per::task ? need.count * part.tasks : need.count;
}

// Moves what the need wants from `left` to the share. Returns whether there was enough.
bool draw_gres(const GresNeed& need, StepPart part, std::vector<pb::GresShare>& left, pb::NodeShare& share) {
  std::uint64_t wanted = wanted_by(need, part);
  for (pb::GresShare& gres : left) {
    const std::uint64_t count = is_of_kind(gres, need) ? std::min(wanted, gres.count()) : 0;
    if (count == 0) continue;
    pb::GresShare& drawn = *share.add_gres() = gres;
    const int devices = static_cast<int>(std::min<std::uint64_t>(count, gres.indexes_size()));
    drawn.set_count(count);
    drawn.mutable_indexes()->Truncate(devices);
    gres.set_count(gres.count() - count);
    gres.mutable_indexes()->erase(gres.indexes().begin(), gres.indexes().begin() + devices);
    wanted -= count;
  }
  return wanted == 0;
}

}  // namespace

const GresNeed* StepNeed::gpus_in_all() const {
  if (!gres) return nullptr;
  const auto found = std::ranges::find(*gres, GresNeed::Per::job, &GresNeed::per);
  return found == gres->end() ? nullptr : &*found;
}

StepRoom::StepRoom(const pb::NodeShare& job_share, std::uint32_t threads_in_a_core)
    : job_share_(&job_share),
      threads_in_a_core_(threads_in_a_core),
      cpus_(cpus_listed_in(job_share)),
      memory_mib_(job_share.memory_mib()),
      gres_(job_share.gres().begin(), job_share.gres().end()) {}

void StepRoom::take(const pb::NodeShare& step_share, bool with_memory, bool with_gres) {
  const std::vector<std::uint32_t> taken = cpus_listed_in(step_share);
  const std::size_t left = cpus_.size() - std::min(cpus_.size(), taken.size());
  std::erase_if(cpus_, [&](std::uint32_t cpu) { return std::ranges::binary_search(taken, cpu); });
  cpus_.resize(left);  // A job that was suspended may have other CPUs now than its step was given.
  has_cpus_taken_ = true;
  if (with_memory) memory_mib_ -= std::min(memory_mib_, step_share.memory_mib());
  if (!with_gres) return;
  for (const pb::GresShare& held : step_share.gres()) {
    has_gres_taken_ = true;
    const auto gres = std::ranges::find_if(
        gres_, [&](const auto& each) { return each.name() == held.name() && each.type() == held.type(); });
    if (gres == gres_.end()) continue;
    gres->set_count(gres->count() - std::min(gres->count(), held.count()));
    auto& indexes = *gres->mutable_indexes();
    const auto is_held = [&](std::uint32_t index) { return std::ranges::count(held.indexes(), index) > 0; };
    indexes.erase(std::remove_if(indexes.begin(), indexes.end(), is_held), indexes.end());
  }
}

std::uint64_t StepRoom::count_of(const GresNeed& need) const {
  std::uint64_t count = 0;
  for (const pb::GresShare& gres : gres_) count += is_of_kind(gres, need) ? gres.count() : 0;
  return count;
}

std::uint64_t StepRoom::gpus_for(const StepNeed& need, StepPart part) const {
  if (!need.gres) return count_of({.name = "gpu"});
  std::uint64_t gpus = 0;
  for (const GresNeed& each : *need.gres) gpus += each.name == "gpu" ? wanted_by(each, part) : 0;
  return gpus;
}

// A step that leaves some of each core's threads unused holds them all the same.
std::uint64_t StepRoom::threads_for(const StepNeed& need, StepPart part) const {
  const std::uint64_t cpus =
      std::max(std::uint64_t{part.tasks} * need.cpus_per_task, gpus_for(need, part) * need.cpus_per_gpu);
  const bool spares_threads = need.threads_per_core > 0 && need.threads_per_core < threads_in_a_core_;
  std::uint64_t threads =
      spares_threads ? divide_up<std::uint64_t>(cpus, need.threads_per_core) * threads_in_a_core_ : cpus;
  if (need.tasks_per_core > 0)
    threads =
        std::max(threads, divide_up<std::uint64_t>(part.tasks, need.tasks_per_core) * threads_in_a_core_);
  return need.overcommits ? std::clamp<std::uint64_t>(cpus_.size(), 1, threads) : threads;
}

std::uint64_t StepRoom::memory_for(const StepNeed& need, StepPart part) const {
  if (!need.memory || job_share_->memory_mib() == 0) return 0;
  const std::uint64_t amount = need.memory->amount.count;
  if (need.memory->per == MemoryNeed::Per::gpu) return amount * gpus_for(need, part);
  if (need.memory->per != MemoryNeed::Per::cpu) return amount;
  return amount * std::min(threads_for(need, part), std::uint64_t{part.tasks} * need.cpus_per_task);
}

Result<> StepRoom::check_gres(const StepNeed& need, StepPart part) const {
  if (!need.gres) {
    if (need.holds_gres && has_gres_taken_)
      return fail(Fault::invalid_gres, "it takes all of the job's on {}", job_share_->node());
    return {};
  }
  std::vector<pb::GresShare> left = gres_;
  pb::NodeShare unused;
  for (const GresNeed& each : *need.gres) {
    if (draw_gres(each, part, left, unused)) continue;
    return fail(Fault::invalid_gres, "it needs {} of {}{}{} on {}, and the job has {}", wanted_by(each, part),
                each.name, each.type.empty() ? "" : ":", each.type, job_share_->node(), count_of(each));
  }
  return {};
}

Result<> StepRoom::check(const StepNeed& need, StepPart part) const {
  const std::string& node = job_share_->node();
  if (const std::uint64_t threads = threads_for(need, part);
      threads > cpus_.size() || (!need.is_exact && has_cpus_taken_)) {
    return fail(Fault::invalid_task_count, "it needs {} CPUs on {}, and the job has {}", threads, node,
                cpus_.size());
  }
  if (const std::uint64_t memory = memory_for(need, part); memory > memory_mib_) {
    return fail(Fault::invalid_memory, "it needs {} MiB on {}, and the job has {}", memory, node,
                memory_mib_);
  }
  return check_gres(need, part);
}

std::uint32_t StepRoom::most_tasks(const StepNeed& need, std::uint32_t limit) const {
  const auto counts = std::views::iota(1U, limit + 1);
  const auto fits = [&](std::uint32_t tasks) { return check(need, {tasks}).has_value(); };
  return static_cast<std::uint32_t>(std::ranges::partition_point(counts, fits) - counts.begin());
}

pb::NodeShare StepRoom::carve(const StepNeed& need, StepPart part) const {
  pb::NodeShare share;
  share.set_node(job_share_->node());
  share.set_tasks(part.tasks);
  std::vector<std::uint32_t> cpus = cpus_;
  if (need.is_exact) cpus.resize(threads_for(need, part));
  share.set_cpus(static_cast<std::uint32_t>(cpus.size()));
  set_cpu_ranges(cpus, share);

  // With all of the CPUs goes the memory that was counted for each.
  const bool has_all = !need.memory || (need.memory->per == MemoryNeed::Per::cpu && !need.is_exact);
  const std::uint64_t for_each_cpu = need.memory ? need.memory->amount.count * share.cpus() : UINT64_MAX;
  share.set_memory_mib(has_all ? std::min(job_share_->memory_mib(), for_each_cpu) : memory_for(need, part));

  if (!need.gres) {
    *share.mutable_gres() = job_share_->gres();
    return share;
  }
  std::vector<pb::GresShare> left = gres_;
  for (const GresNeed& each : *need.gres) draw_gres(each, part, left, share);
  return share;
}

}  // namespace allot::sched

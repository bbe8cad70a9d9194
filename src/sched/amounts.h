#pragma once

#include <algorithm>
#include <cstdint>

#include <absl/container/inlined_vector.h>

namespace allot::sched {

// How much of one node is taken, by count alone. Which cores and devices is NodeUsage's business.
struct Amounts {
  std::int64_t cpus = 0;            // Held by jobs that do not share them.
  std::int64_t shared_cpus = 0;     // Held by jobs that do, counted once for each job.
  std::int64_t partition_cpus = 0;  // Those of both kinds that jobs of the asker's partition hold.
  std::int64_t memory_mib = 0;
  absl::InlinedVector<std::int64_t, 2> gres;  // Parallel to the node's kinds. It may end before they do.

  std::int64_t gres_of(std::size_t kind) const { return kind < gres.size() ? gres[kind] : 0; }

  void add(const Amounts& other, std::int64_t times = 1) {
    combine(other, [times](std::int64_t own, std::int64_t more) { return own + more * times; });
  }

  // Keeps the greater of each pair.
  void raise_to(const Amounts& other) {
    combine(other, [](std::int64_t own, std::int64_t rival) { return std::max(own, rival); });
  }

 private:
  void combine(const Amounts& other, const auto& operation) {
    cpus = operation(cpus, other.cpus);
    shared_cpus = operation(shared_cpus, other.shared_cpus);
    partition_cpus = operation(partition_cpus, other.partition_cpus);
    memory_mib = operation(memory_mib, other.memory_mib);
    if (gres.size() < other.gres.size()) gres.resize(other.gres.size());
    for (std::size_t kind = 0; kind < other.gres.size(); ++kind)
      gres[kind] = operation(gres[kind], other.gres[kind]);
  }
};

}  // namespace allot::sched

// The input is a trace for `allot simulate`, in either format.

#include <sys/mman.h>

#include "base/file.h"
#include "fuzz.h"
#include "sim/trace.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  const Fd file(memfd_create("trace", MFD_CLOEXEC));
  const bool is_written = write_all(file.get(), fuzz::as_text(data, size)).has_value();
  ALLOT_ASSERT(is_written);
  const auto trace = sim::read_trace(fmt::format("/proc/self/fd/{}", file.get()));
  if (!trace) return 0;
  ALLOT_ASSERT(!trace->jobs.empty() && std::ranges::is_sorted(trace->jobs, {}, &sim::TraceJob::submit));
  for (const sim::TraceJob& job : trace->jobs) {
    ALLOT_ASSERT(job.submit.count() >= 0 && job.submit <= job.eligible && job.eligible <= sim::kLatestMoment);
    ALLOT_ASSERT(job.run.count() > 0 && job.run <= sim::kLatestMoment);
    ALLOT_ASSERT(job.user < trace->users.size() && trace->requests.at(job.request).resources().tasks() > 0);
  }
  return 0;
}

#pragma once

#include <sys/mman.h>

#include <gmock/gmock.h>

#include "base/file.h"
#include "sim/trace.h"

namespace allot::sim {

inline Result<Trace> read_text(std::string_view text, const ReadOptions& options = {}) {
  const Fd file(memfd_create("trace", MFD_CLOEXEC));
  ALLOT_TRY(write_all(file.get(), text));
  return read_trace(fmt::format("/proc/self/fd/{}", file.get()), options);
}

inline Trace trace_of(std::string_view text, const ReadOptions& options = {}) {
  auto trace = read_text(text, options);
  if (!trace) throw std::invalid_argument(trace.error().message);
  return std::move(*trace);
}

inline std::string swf_record(int job, int submit, int run, int cpus, int limit) {
  return fmt::format("{} {} -1 {} {} -1 -1 -1 {} -1 1 7 -1 -1 -1 -1 -1 -1\n", job, submit, run, cpus, limit);
}

}  // namespace allot::sim

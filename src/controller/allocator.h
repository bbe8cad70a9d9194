#pragma once

#include <malloc.h>

namespace allot::controller {

// glibc lets small freed blocks pile up in its fast bins, and merges them all within some later allocation.
// With a million jobs that holds the scheduler up for 20 to 100 ms.
inline void merge_freed_memory_at_once() { mallopt(M_MXFAST, 0); }

}  // namespace allot::controller

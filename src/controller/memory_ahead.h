#pragma once

#include <thread>

namespace allot::controller {

// While this lives, a second thread has the kernel supply the memory that the first will allocate next.
// Faulting it in is otherwise a quarter of a large recovery on a virtual machine. A short one is left alone.
class MemoryAhead {
 public:
  MemoryAhead();

 private:
  std::jthread thread_;
};

}  // namespace allot::controller

#pragma once

#include "base/result.h"

namespace allot::mpi {

// A program that calls this accepts connections from its own user only. It fails if no one could be admitted.
Result<> check_admission();

}  // namespace allot::mpi

#pragma once

#include <string>

#include "base/result.h"

namespace allot::step {

// Removes a folder, which only this user may write, with whatever anyone has put in its subfolders, however
// deep. It follows no link and enters no mount. It carries on past a failure, and returns the first.
Result<> remove_tree(int parent, const std::string& name);

}  // namespace allot::step

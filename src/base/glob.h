#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace allot {

// A glob that matches only `path`.
std::string without_wildcards(std::string_view path);

// What matches an absolute pattern, in natural order, if the folder `root` is taken for `/`. What cannot be
// read is left out.
std::vector<std::string> matching_paths(const std::string& pattern, const std::string& root = "");

}  // namespace allot

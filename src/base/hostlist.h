#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace allot {

// `a[01-03],b7` or `r[1-2]n[1-4]` as names, in the order written, repeats kept. Commas or white space
// separate. A list of more than limits::kHostListNames is refused before any of it is expanded.
Result<std::vector<std::string>> expand_hostlist(std::string_view list);

// Folds neighbours that share a prefix, keeping the order: n3,n1,n2 gives `n[3,1-2]`.
std::string fold_hostlist(const std::vector<std::string>& names);

// Sorts in natural order and drops repeats first.
std::string fold_sorted_hostlist(std::vector<std::string> names);

// Compares runs of digits by value, so that n9 comes before n10.
bool natural_less(std::string_view a, std::string_view b);

}  // namespace allot

#pragma once

#include <set>
#include <string>
#include <string_view>

#include "base/text.h"

namespace allot::store {

// The names that a query lists, which match in any letter case.
class NameSet {
 public:
  template <typename List>
  explicit NameSet(const List& names) {
    for (const std::string& name : names) names_.insert(to_lower(name));
  }

  bool empty() const { return names_.empty(); }
  bool contains(std::string_view name) const { return names_.contains(to_lower(name)); }

  // A list that names nothing leaves nothing out.
  bool admits(std::string_view name) const { return empty() || contains(name); }

 private:
  std::set<std::string> names_;
};

}  // namespace allot::store

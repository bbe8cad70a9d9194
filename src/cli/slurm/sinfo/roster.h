#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "base/name_run.h"
#include "cli/client.h"

namespace allot::cli::sinfo {

// The answer to a node query: the nodes in natural order, sorted into kinds.
class Roster {
 public:
  struct Kind {
    const pb::NodeView* example = nullptr;  // The first of them.
    std::size_t place = 0;                  // In kinds().
    std::uint32_t count = 0;
  };

  Result<> load(Client& client, const pb::NodeQuery& query);
  Result<> add_page(pb::NodePage page);  // If it is not by kind, each node is a kind of its own.

  const std::vector<Kind>& kinds() const { return kinds_; }  // In the order of their examples.

  // Calls `visit` with the place of a kind and the names of some neighbours of that kind, for all the nodes.
  void for_each_stretch(const auto& visit) const {
    for (const Page& page : pages_) {
      const std::uint32_t* kinds = page.nodes.kinds().data();
      for (const NameRun& run : page.names) {
        for (std::uint32_t start = 0, end = 0; start < run.count; start = end) {
          while (end < run.count && kinds[end] == kinds[start]) ++end;
          visit(page.first_kind + kinds[start], run.part(start, end - start));
        }
        kinds += run.count;
      }
    }
  }

 private:
  struct Page {
    pb::NodePage nodes;
    std::size_t first_kind = 0;
    std::vector<NameRun> names;
  };

  std::deque<Page> pages_;
  std::vector<Kind> kinds_;
};

}  // namespace allot::cli::sinfo

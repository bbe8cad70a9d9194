#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "sched/demand.h"

// The searches behind `choose`. Each takes bids in order of preference, the required ones first, and returns
// some of them that meet the goal.
namespace allot::sched::selection {

// What some nodes come to.
struct Worth {
  std::int64_t nodes = 0;
  std::int64_t tasks = 0;
  std::int64_t gpus = 0;
  std::int64_t required = 0;

  Worth& add(const Worth& other, std::int64_t times = 1) {
    nodes += other.nodes * times;
    tasks += other.tasks * times;
    gpus += other.gpus * times;
    required += other.required * times;
    return *this;
  }
  bool covers(const Worth& need) const {
    return nodes >= need.nodes && tasks >= need.tasks && gpus >= need.gpus && required >= need.required;
  }
};

// An offer, with what the searches ask about it.
struct Bid {
  std::uint32_t node = 0;
  std::uint32_t rank = 0;  // Its place among the caller's offers.
  std::uint32_t tasks = 0;
  std::uint32_t gpus = 0;
  std::uint32_t weight = 0;
  std::uint16_t quotas = 0;  // A bit for each that it could count towards.
  bool is_required = false;

  Worth worth() const { return {1, tasks, gpus, is_required ? 1 : 0}; }
};
using Bids = std::vector<Bid>;

Worth worth_of(std::span<const Bid> bids);

struct Goal {
  Worth need;
  std::int64_t most_nodes = 0;
  std::span<const std::uint32_t> sizes;  // If not empty, the only counts of nodes that will do...
  std::uint32_t step = 1;                // ...and a count must be a multiple of this.
  std::span<const Quota> quotas;
  bool ends_tightly = false;  // The last node is the caller's first that will do, however little it has.

  bool allows(std::int64_t nodes) const;
  std::optional<std::int64_t> largest_size(std::int64_t at_most) const;
};

// The shortest run of the bids, in their order, that will do. Those that a quota needs are taken out of turn.
std::optional<Bids> take_first(std::span<const Bid> bids, const Goal& goal);

// Any nodes.
std::optional<Bids> anywhere(std::span<const Bid> bids, const Goal& goal);

// Nodes whose numbers follow each other.
std::optional<Bids> in_a_row(std::span<const Bid> bids, const Goal& goal);

// Nodes below the lowest switch that has enough, on few leaves, and on at most `most_leaves`.
std::optional<Bids> in_tree(std::span<const Bid> bids, const Goal& goal, const Topology& topology,
                            std::size_t most_leaves);

// Nodes in the smallest size of block that holds so many, and in as few of its parts as could hold them. With
// segments, that goes for each segment.
std::optional<Bids> in_blocks(std::span<const Bid> bids, const Goal& goal, const Topology& topology,
                              std::uint32_t segment_nodes);

// Tries the sets of `count` items that cover `need`, until `accept` takes one. A set that leaves out an item
// also leaves out those from there to its `outdoes_until`. This is the last resort for a problem that is hard
// in general, so it gives up after a fixed amount of work, to which each node of a tried set adds.
struct Item {
  Worth worth;
  std::size_t outdoes_until = 0;
};
std::optional<Bids> search_subsets(
    std::span<const Item> items, std::size_t count, const Worth& need,
    const std::function<std::optional<Bids>(std::span<const std::size_t>)>& accept);

}  // namespace allot::sched::selection

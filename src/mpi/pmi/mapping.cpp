#include "mpi/pmi/mapping.h"

#include <cstdint>
#include <span>
#include <vector>

#include <fmt/core.h>

#include "mpi/link/link.h"

namespace allot::mpi {
namespace {

// Nodes are numbered as they first appear, since MPICH repeats a mapping only from a block that has node 0.
std::vector<std::uint32_t> nodes_of_ranks(const pb::MpiSetup& setup) {
  std::vector<std::uint32_t> nodes(world_size(setup));
  for (int slot = 0; slot < setup.slots_size(); ++slot) {
    for (const std::uint32_t rank : setup.slots(slot).ranks()) nodes[rank] = slot;
  }
  std::vector<std::optional<std::uint32_t>> numbers(setup.slots_size());
  std::uint32_t next = 0;
  for (std::uint32_t& node : nodes) {
    if (!numbers[node]) numbers[node] = next++;
    node = *numbers[node];
  }
  return nodes;
}

// The length of the shortest beginning that gives the whole when it is repeated, by Knuth, Morris and Pratt.
std::size_t shortest_period(std::span<const std::uint32_t> nodes) {
  std::vector<std::size_t> borders(nodes.size());
  for (std::size_t rank = 1, border = 0; rank < nodes.size(); ++rank) {
    while (border > 0 && nodes[rank] != nodes[border]) border = borders[border - 1];
    if (nodes[rank] == nodes[border]) ++border;
    borders[rank] = border;
  }
  return nodes.size() - borders.back();
}

std::string describe_blocks(std::span<const std::uint32_t> nodes) {
  struct Block {
    std::uint32_t first, nodes, ranks;
  };
  std::vector<Block> blocks;
  while (!nodes.empty()) {
    const std::uint32_t node = nodes.front();
    std::uint32_t ranks = 0;
    for (; !nodes.empty() && nodes.front() == node; nodes = nodes.subspan(1)) ++ranks;
    if (!blocks.empty() && blocks.back().ranks == ranks &&
        blocks.back().first + blocks.back().nodes == node) {
      ++blocks.back().nodes;
    } else {
      blocks.push_back({node, 1, ranks});
    }
  }
  std::string text = "(vector";
  for (const Block& block : blocks) text += fmt::format(",({},{},{})", block.first, block.nodes, block.ranks);
  return text + ')';
}

}  // namespace

std::optional<std::string> process_mapping(const pb::MpiSetup& setup, std::size_t limit) {
  const std::vector<std::uint32_t> nodes = nodes_of_ranks(setup);
  // MPICH repeats a mapping until every rank has a node. Others may not, so that is for when it is needed.
  for (const std::size_t ranks : {nodes.size(), shortest_period(nodes)}) {
    std::string text = describe_blocks(std::span(nodes).first(ranks));
    if (text.size() <= limit) return text;
  }
  return std::nullopt;
}

}  // namespace allot::mpi

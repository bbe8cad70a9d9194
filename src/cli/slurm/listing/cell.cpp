#include "cli/slurm/listing/cell.h"

#include "base/hostlist.h"

namespace allot::cli::listing {

Cell Cell::ranked(std::int64_t rank, std::string text) {
  Cell cell(std::move(text));
  cell.rank_ = rank;
  return cell;
}

Cell Cell::hosts(std::string list) {
  const std::int64_t rank = list.empty() ? kLast : 0;
  Cell cell = ranked(rank, std::move(list));
  cell.natural_ = true;
  return cell;
}

std::weak_ordering Cell::compare(const Cell& other) const {
  if (rank_ != other.rank_) return rank_ <=> other.rank_;
  if (!natural_ || text_ == other.text_) return text_ <=> other.text_;
  return natural_less(text_, other.text_) ? std::weak_ordering::less : std::weak_ordering::greater;
}

}  // namespace allot::cli::listing

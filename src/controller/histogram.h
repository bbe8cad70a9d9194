#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace allot::controller {

// Counts measurements in bins, eight to each doubling, so that its size is fixed.
class Histogram {
 public:
  void add(std::uint64_t value) {
    ++bins_[bin_of(value)];
    ++count_;
    total_ += value;
    last_ = value;
    most_ = std::max(most_, value);
  }

  std::uint64_t count() const { return count_; }
  std::uint64_t total() const { return total_; }
  std::uint64_t last() const { return last_; }
  std::uint64_t most() const { return most_; }

  // Never below the true one, nor more than an eighth above it. 0 if nothing was measured.
  std::uint64_t percentile(unsigned percent) const {
    const std::uint64_t rank = ((count_ * percent) + 99) / 100;
    std::size_t bin = 0;
    for (std::uint64_t seen = bins_[0]; seen < rank;) seen += bins_[++bin];
    return std::min(most_, top_of(bin));
  }

 private:
  static constexpr int kBits = 3;  // That are kept after a value's highest.
  static constexpr std::size_t kSteps = 1U << kBits;

  static std::size_t bin_of(std::uint64_t value) {
    const auto shift = static_cast<std::size_t>(std::bit_width(value >> (kBits + 1)));
    return (shift * kSteps) + (value >> shift);
  }

  static std::uint64_t top_of(std::size_t bin) {
    const std::size_t shift = std::max(bin / kSteps, std::size_t{1}) - 1;
    return ((bin - (shift * kSteps) + 1) << shift) - 1;
  }

  std::array<std::uint64_t, (64 - kBits + 1) * kSteps> bins_{};
  std::uint64_t count_ = 0;
  std::uint64_t total_ = 0;
  std::uint64_t last_ = 0;
  std::uint64_t most_ = 0;
};

}  // namespace allot::controller

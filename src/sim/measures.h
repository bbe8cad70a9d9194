#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "sim/summary.h"

// Each figure of a report, declared once for its text and its JSON.
namespace allot::sim {

enum class Unit { jobs, seconds, mean_seconds, hours, ratio, share };

// A textbook policy runs every job whole and knows no GPU, so some figures say nothing about it.
enum class Scope { everywhere, comparisons, accounts };

struct Measure {
  std::string_view key;
  std::string_view title;
  Unit unit;
  Scope scope;
  std::optional<double> (*of)(const Figures&);

  bool is_wait() const { return unit == Unit::seconds || unit == Unit::mean_seconds; }
};

std::span<const Measure> measures();

}  // namespace allot::sim

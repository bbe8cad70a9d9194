#include "sched/shares/billing.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace allot::sched {
namespace {

constexpr double kBillingPrecision = 1e9;
constexpr double kHighestBilling = 1e15;

// Whether only the dearest of such resources is billed.
bool competes(std::string_view tres, model::BillingRule rule) {
  if (rule == model::BillingRule::sum) return false;
  if (tres.starts_with("gres/")) return rule == model::BillingRule::max;
  return tres == "cpu" || tres == "mem" || tres == "node";
}

}  // namespace

double billing_of(const model::TresTotals& tres, const pb::Partition& partition, model::BillingRule rule) {
  const auto amount_of = [&](const std::string& name) {
    double amount = 0;
    for (const auto& [held, count] : tres) {
      if (equals_any_case(held, name)) amount += static_cast<double>(count);
    }
    return amount;
  };
  if (partition.billing_weights().empty()) return amount_of("cpu");
  double sum = 0;
  double dearest = 0;
  for (const pb::Partition::BillingWeight& weight : partition.billing_weights()) {
    if (weight.tres() == "billing") continue;
    const double price = weight.weight() * amount_of(weight.tres());
    if (competes(weight.tres(), rule)) {
      dearest = std::max(dearest, price);
    } else {
      sum += price;
    }
  }
  // 100 times 0.29 must be 29, and not a hair less, when its fraction is dropped.
  return std::round(std::clamp(sum + dearest, 0.0, kHighestBilling) * kBillingPrecision) / kBillingPrecision;
}

}  // namespace allot::sched

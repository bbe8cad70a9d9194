#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "api/shape.h"
#include "model/job_facts.h"

namespace allot::api::accounts {

struct Tres {
  std::string name;  // With its type: gres/gpu.
  std::size_t id = 0;
  std::optional<std::uint64_t> count;
};

extern const Shape<Tres> kTres;
inline constexpr Schema kTresList = list_of(kTres);

// The resources that history tracks, with Slurm's numbers.
class TresCatalog {
 public:
  TresCatalog() : TresCatalog(std::span<const std::string>()) {}
  explicit TresCatalog(std::span<const std::string> tracked);

  const std::vector<Tres>& all() const { return all_; }

  // A kTresList, in the order of ids. What is not tracked is left out.
  void write(const model::TresTotals& totals, Out out) const;

 private:
  std::vector<Tres> all_;
};

extern const Shape<std::vector<Tres>> kTresReply;

}  // namespace allot::api::accounts

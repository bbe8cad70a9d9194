// The input is a line as one might type it to scontrol, scancel, sacctmgr or sacct, and the value of one of
// the options that have a language of their own.

#include "base/signals.h"
#include "cli/grid.h"
#include "cli/slurm/listing/layout.h"
#include "cli/slurm/sacct/settings.h"
#include "cli/slurm/sacctmgr/language/command.h"
#include "cli/slurm/scancel/settings.h"
#include "cli/slurm/scontrol/requests.h"
#include "cli/slurm/sinfo/state_filter.h"
#include "cli/words.h"
#include "fuzz.h"
#include "model/accelerators.h"
#include "model/retention.h"
#include "model/selector.h"

namespace {

using namespace allot;
using namespace allot::cli;

constexpr Time kNow = from_ms(1'900'000'000'000);

void read_as_value(std::string_view text) {
  static constexpr listing::ColumnSpec kColumns[] = {{'i', "JobID|Id", "JOBID"}, {'P', "Partition", "PART"}};
  for (const auto& layout : {listing::parse_codes(text, kColumns), listing::parse_names(text, kColumns)}) {
    if (!layout) continue;
    for (const listing::Field& field : layout->fields)
      ALLOT_ASSERT(field.column < std::size(kColumns) && field.width <= listing::kWidestField);
  }
  if (const auto order = listing::parse_order(text, kColumns)) {
    for (const listing::SortTerm& term : *order) ALLOT_ASSERT(term.column < std::size(kColumns));
  }
  if (const auto column = read_column(text))
    ALLOT_ASSERT(std::abs(column->width.value_or(0)) <= kWidestColumn);
  if (const auto selector = model::parse_selector(text)) std::ignore = model::selector_label(*selector);
  std::ignore = sinfo::StateFilter::parse(text);
  std::ignore = parse_signal(text);
  std::ignore = model::parse_pci_id(text);
  pb::Retention rule;
  std::ignore = model::read_age(text, rule);
}

void read_as_command(Arguments words) {
  const auto assignments = scontrol::parse_assignments(words);
  std::ignore = scontrol::parse_job_action(pb::JobAction::REQUEUE, words);
  std::ignore = scontrol::parse_job_update(assignments);
  std::ignore = scontrol::parse_node_update(assignments);
  std::ignore = scontrol::parse_reservation_change(pb::PartitionChange::CREATE, assignments, kNow);
  std::ignore = scancel::parse_targets(words);
  using Edit = pb::RegistryChange::Edit;
  for (const Edit::Verb verb : {Edit::ADD, Edit::MODIFY, Edit::REMOVE})
    std::ignore = sacctmgr::read_change(verb, words);
  std::ignore = sacctmgr::read_listing(pb::ENTITY_USER, words);
  sacct::Settings settings{.now = kNow};
  std::ignore = sacct::option_table().parse(words, settings);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text = fuzz::as_text(data, size);
  if (fuzz::may_expand_greatly(text)) return 0;
  read_as_value(text);
  const auto typed = split_words(text, "#");
  if (!typed || text.find('/') != text.npos) return 0;  // A list of nodes with a slash names a file.
  std::vector<std::string> words;
  for (const Word& word : *typed) words.push_back(word.text);
  read_as_command(words);
  return 0;
}

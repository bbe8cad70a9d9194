#include "model/binding.h"

#include <algorithm>
#include <charconv>
#include <span>

#include "base/text.h"

namespace allot::model {
namespace {

enum class BindArgument { none, numbers, masks, count };

template <typename Kind>
struct BindWord {
  std::string_view spellings;  // Separated by bars. The first is the usual one.
  Kind kind;
  BindArgument argument;
  std::string_view help;
};

using CpuKind = CpuBinding::Kind;
constexpr BindWord<CpuKind> kCpuWords[] = {
    {"none|no", CpuKind::none, BindArgument::none, "leave tasks unbound"},
    {"rank", CpuKind::rank, BindArgument::none, "a node's Nth task gets the step's Nth CPU"},
    {"threads|thread", CpuKind::threads, BindArgument::none, "each task gets its own threads"},
    {"cores|core", CpuKind::cores, BindArgument::none, "each task gets the cores of its threads"},
    {"sockets|socket", CpuKind::sockets, BindArgument::none, "each task gets the sockets of its threads"},
    {"ldoms|ldom", CpuKind::ldoms, BindArgument::none, "each task gets the NUMA nodes of its threads"},
    {"rank_ldom", CpuKind::rank_ldom, BindArgument::none, "a node's Nth task gets its Nth NUMA node"},
    {"map_cpu|mapcpu", CpuKind::map_cpu, BindArgument::numbers, "a CPU for each task, as in 0,2*3"},
    {"mask_cpu|maskcpu", CpuKind::mask_cpu, BindArgument::masks, "a hexadecimal mask of CPUs for each task"},
    {"map_ldom", CpuKind::map_ldom, BindArgument::numbers, "a NUMA node for each task"},
    {"mask_ldom", CpuKind::mask_ldom, BindArgument::masks, "a hexadecimal mask of NUMA nodes for each task"},
};

using MemoryKind = MemoryBinding::Kind;
constexpr BindWord<MemoryKind> kMemoryWords[] = {
    {"none|no", MemoryKind::none, BindArgument::none, "take memory from anywhere"},
    {"rank", MemoryKind::rank, BindArgument::none, "a node's Nth task uses its Nth NUMA node"},
    {"local", MemoryKind::local, BindArgument::none, "use the NUMA nodes of the task's CPUs"},
    {"map_mem|mapmem", MemoryKind::map_mem, BindArgument::numbers, "a NUMA node for each task, as in 0,1*3"},
    {"mask_mem|maskmem", MemoryKind::mask_mem, BindArgument::masks,
     "a hexadecimal mask of NUMA nodes for each task"},
};

using GpuKind = GpuBinding::Kind;
constexpr BindWord<GpuKind> kGpuWords[] = {
    {"none", GpuKind::none, BindArgument::none},
    {"closest", GpuKind::closest, BindArgument::none},
    {"map|map_gpu", GpuKind::map, BindArgument::numbers},
    {"mask|mask_gpu", GpuKind::mask, BindArgument::masks},
    {"per_task", GpuKind::per_task, BindArgument::count},
    {"single", GpuKind::single, BindArgument::count},
};

constexpr BindWord<Hint> kHintWords[] = {
    {"compute_bound", Hint::compute_bound, BindArgument::none, "every core, and one thread of each"},
    {"memory_bound", Hint::memory_bound, BindArgument::none, "one core of each socket, and one thread of it"},
    {"multithread", Hint::multithread, BindArgument::none, "every thread of each core"},
    {"nomultithread", Hint::nomultithread, BindArgument::none, "one thread of each core"},
};

using DealOrder = CpuDistribution::Order;
constexpr BindWord<DealOrder> kOrderWords[] = {
    {"*|", DealOrder::unstated, BindArgument::none},
    {"block", DealOrder::block, BindArgument::none},
    {"cyclic", DealOrder::cyclic, BindArgument::none},
    {"fcyclic", DealOrder::fcyclic, BindArgument::none},
};

template <typename Kind>
using BindWords = std::span<const BindWord<Kind>>;

bool is_spelt(std::string_view spellings, std::string_view word) {
  return std::ranges::any_of(split(spellings, '|'), [&](auto one) { return equals_any_case(one, word); });
}

template <typename Kind>
std::string usual_spelling(const BindWord<Kind>& word) {
  return std::string(split(word.spellings, '|').front()) + (word.argument == BindArgument::none ? "" : ":");
}

template <typename Kind>
Result<BindWord<Kind>> find_bind_word(BindWords<Kind> words, std::string_view text) {
  std::vector<std::string> choices;
  for (const auto& word : words) {
    if (is_spelt(word.spellings, text)) return word;
    choices.push_back(usual_spelling(word));
  }
  return fail("'{:.60}' is not one of {}", text, join(choices, ", "));
}

template <typename Kind>
std::string describe_bind_words(BindWords<Kind> words) {
  std::string text;
  for (const auto& word : words) {
    const std::string_view list = word.argument == BindArgument::none ? "" : "LIST";
    text += fmt::format("  {:<16}{}\n", usual_spelling(word).append(list), word.help);
  }
  return text;
}

template <typename Kind>
std::string spell_bind_kind(BindWords<Kind> words, Kind kind) {
  const auto found = std::ranges::find(words, kind, &BindWord<Kind>::kind);
  return found == words.end() ? "" : usual_spelling(*found);
}

std::optional<unsigned> parse_hex(std::string_view digits) {
  unsigned value = 0;
  const char* const end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value, 16);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

Result<std::vector<unsigned>> parse_bind_ids(std::string_view text, BindArgument argument) {
  const bool is_hex = starts_with_any_case(text, "0x");
  const std::string_view digits = text.substr(is_hex ? 2 : 0);
  std::vector<unsigned> ids;
  if (argument == BindArgument::numbers) {
    const auto id = is_hex ? parse_hex(digits) : parse_number<unsigned>(digits);
    if (!id) return fail("'{:.60}' is not a number", text);
    ids.push_back(*id);
  } else {
    for (unsigned place = 0; place < digits.size(); ++place) {
      const auto digit = parse_hex(digits.substr(digits.size() - 1 - place, 1));
      if (!digit) return fail("'{:.60}' is not a hexadecimal mask", text);
      for (unsigned bit = 0; bit < 4; ++bit) {
        if ((*digit >> bit & 1) != 0) ids.push_back(place * 4 + bit);
      }
    }
    if (ids.empty()) return fail("the mask '{:.60}' selects nothing", text);
  }
  if (ids.back() >= kBindingIds) return fail("'{:.60}' goes above {}", text, kBindingIds - 1);
  return ids;
}

Result<std::uint32_t> parse_bind_count(std::string_view text) {
  const auto count = parse_number<std::uint32_t>(text);
  if (!count || *count == 0) return fail("'{:.60}' is not a count above 0", text);
  return *count;
}

Result<> add_bind_entry(BindList& list, std::string_view text, BindArgument argument) {
  const std::size_t star = text.find('*');
  BindList::Entry entry;
  ALLOT_ASSIGN(entry.ids, parse_bind_ids(text.substr(0, star), argument));
  if (star != std::string_view::npos) {
    ALLOT_ASSIGN(entry.repeats, parse_bind_count(text.substr(star + 1)));
  }
  list.entries.push_back(std::move(entry));
  list.text.append(list.text.empty() ? "" : ",").append(text);
  return {};
}

// The grammar that the three options share: flags and one kind, separated by commas, as are the entries of
// the kind's list. `take_flag` says whether an item was a flag of this option's own. Returns the kind's
// count.
template <typename Binding, typename TakeFlag>
Result<std::uint32_t> parse_bind_items(std::string_view text, BindWords<typename Binding::Kind> words,
                                       Binding& binding, TakeFlag take_flag) {
  if (text.size() > kBindingBytes) return fail("it is longer than {} bytes", kBindingBytes);
  std::uint32_t count = 0;
  BindArgument open_list = BindArgument::none;
  for (const std::string_view item : split_list(text)) {
    if (const bool is_verbose = is_spelt("verbose|v", item); is_verbose || is_spelt("quiet|q", item)) {
      binding.is_verbose = is_verbose;
      continue;
    }
    ALLOT_ASSIGN(const bool was_flag, take_flag(item));
    if (was_flag) continue;

    const std::size_t colon = item.find_first_of(":=");
    const auto word = find_bind_word(words, item.substr(0, colon));
    if (!word && open_list != BindArgument::none) {
      ALLOT_TRY(add_bind_entry(binding.list, item, open_list));
      continue;
    }
    ALLOT_TRY(word);
    if (binding.kind != Binding::Kind::unstated) {
      return fail("{} and {} cannot both be given", spell_bind_kind(words, binding.kind),
                  usual_spelling(*word));
    }
    binding.kind = word->kind;
    const std::string_view value = colon == std::string_view::npos ? "" : item.substr(colon + 1);
    if (word->argument == BindArgument::none) {
      if (colon != std::string_view::npos) return fail("{} takes no value", usual_spelling(*word));
    } else if (value.empty()) {
      return fail("{} needs a value", usual_spelling(*word));
    } else if (word->argument == BindArgument::count) {
      ALLOT_ASSIGN(count, parse_bind_count(value));
    } else {
      open_list = word->argument;
      ALLOT_TRY(add_bind_entry(binding.list, value, open_list));
    }
  }
  return count;
}

constexpr std::string_view kVerbosityHelp =
    "  q[uiet]         say nothing, which is the default\n"
    "  v[erbose]       have each task report its binding\n";

}  // namespace

const std::vector<unsigned>& BindList::for_task(std::size_t task) const {
  std::uint64_t length = 0;
  for (const Entry& entry : entries) length += entry.repeats;
  ALLOT_ASSERT(length > 0);
  auto entry = entries.begin();
  for (std::uint64_t place = task % length; place >= entry->repeats; ++entry) place -= entry->repeats;
  return entry->ids;
}

Result<CpuBinding> parse_cpu_binding(std::string_view text) {
  CpuBinding binding;
  const auto take_fallback = [&](std::string_view item) -> Result<bool> {
    constexpr std::string_view kKey = "autobind=";
    if (!starts_with_any_case(item, kKey)) return false;
    const auto word = find_bind_word<CpuKind>(kCpuWords, item.substr(kKey.size()));
    if (!word || word->kind < CpuKind::threads || word->kind > CpuKind::sockets) {
      return fail("autobind takes threads, cores or sockets");
    }
    binding.fallback = word->kind;
    return true;
  };
  ALLOT_TRY(parse_bind_items(text, kCpuWords, binding, take_fallback));
  return binding;
}

Result<MemoryBinding> parse_memory_binding(std::string_view text) {
  MemoryBinding binding;
  const auto take_prefer = [&](std::string_view item) -> Result<bool> {
    if (!is_spelt("prefer|p", item)) return false;
    binding.only_prefers = true;
    return true;
  };
  ALLOT_TRY(parse_bind_items(text, kMemoryWords, binding, take_prefer));
  return binding;
}

Result<GpuBinding> parse_gpu_binding(std::string_view text) {
  GpuBinding binding;
  const auto take_nothing = [](std::string_view) -> Result<bool> { return false; };
  ALLOT_ASSIGN(binding.count, parse_bind_items(text, kGpuWords, binding, take_nothing));
  return binding;
}

Result<Hint> parse_hint(std::string_view text) {
  if (text.empty()) return Hint::none;
  ALLOT_ASSIGN(const auto word, find_bind_word<Hint>(kHintWords, text));
  return word.kind;
}

Result<CpuDistribution> parse_cpu_distribution(std::string_view text) {
  const auto levels = split(text.substr(0, text.find(',')), ':');  // Pack and NoPack are about nodes.
  if (levels.size() > 2) return fail("there are three levels: nodes, sockets and cores");
  CpuDistribution distribution;
  for (std::size_t level = 0; level < levels.size(); ++level) {
    ALLOT_ASSIGN(const auto word, find_bind_word<DealOrder>(kOrderWords, levels[level]));
    (level == 0 ? distribution.sockets : distribution.cores) = word.kind;
  }
  return distribution;
}

Result<std::string> gpu_binding_in(std::string_view tres_binding) {
  std::optional<std::string> found;
  for (const std::string_view item : split(tres_binding, '+')) {
    const std::size_t colon = item.find(':');
    if (!item.starts_with("gres/") || colon == std::string_view::npos || colon + 1 == item.size()) {
      return fail("'{:.60}' is not like gres/gpu:closest", item);
    }
    const std::string_view name = item.substr(0, colon);
    ALLOT_ASSIGN(const GpuBinding binding, parse_gpu_binding(item.substr(colon + 1)));
    if (name == "gres/gpu") {
      if (found) return fail("gres/gpu is given twice");
      found = item.substr(colon + 1);
    } else if (binding.kind != GpuKind::none) {
      return fail(Fault::not_supported, "tasks can be bound to gres/gpu, but not to {:.60}", name);
    }
  }
  return found.value_or("");
}

std::string cpu_binding_help() {
  return fmt::format("--cpu-bind=[{{quiet|verbose}},]TYPE\n{}{}", kVerbosityHelp,
                     describe_bind_words<CpuKind>(kCpuWords));
}

std::string memory_binding_help() {
  return fmt::format("--mem-bind=[{{quiet|verbose}},][prefer,]TYPE\n{}  {:<16}{}\n{}", kVerbosityHelp,
                     "p[refer]", "use the first NUMA node chosen, and others when it is full",
                     describe_bind_words<MemoryKind>(kMemoryWords));
}

std::string hint_help() { return "--hint=TYPE\n" + describe_bind_words<Hint>(kHintWords); }

std::string binding_word(CpuBinding::Kind kind) { return spell_bind_kind<CpuKind>(kCpuWords, kind); }
std::string binding_word(MemoryBinding::Kind kind) { return spell_bind_kind<MemoryKind>(kMemoryWords, kind); }

}  // namespace allot::model

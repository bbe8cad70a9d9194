#include "sim/trace.h"

#include <algorithm>
#include <unordered_map>

#include "base/hostlist.h"
#include "base/text.h"
#include "sim/line_reader.h"
#include "sim/sacct_reader.h"
#include "sim/swf.h"

namespace allot::sim {
namespace {

constexpr std::string_view kBadRow = "bad row";
constexpr std::size_t kMostBadRowsNamed = 20;
constexpr std::size_t kMostLinesBeforeFormat = 100;

// Tells the format from the first line that belongs to one, and gathers the rows.
class TraceBuilder {
 public:
  TraceBuilder(LineReader lines, const ReadOptions& options) : lines_(std::move(lines)), options_(options) {}

  Result<Trace> build() && {
    while (true) {
      ALLOT_ASSIGN(const auto line, lines_.next());
      if (!line) break;
      if (trim(*line).empty()) continue;
      if (!swf_ && !sacct_) ALLOT_TRY(choose_format(*line));
      if (Result<Row> row = read(*line)) {
        ALLOT_TRY(add(std::move(*row)));
      } else if (++trace_.skipped[kBadRow] <= kMostBadRowsNamed) {
        bad_rows_.push_back(fmt::format("{}: {}", place(), row.error().message));
      }
    }
    ALLOT_TRY(finish());
    return std::move(trace_);
  }

 private:
  std::string place() const { return fmt::format("{}:{}", lines_.name(), lines_.line_number()); }

  Failed unknown_format() const {
    return fail("{} is neither an SWF trace nor the output of sacct --parsable2 with its header",
                lines_.name());
  }

  Result<> choose_format(std::string_view line) {
    if (SwfReader::recognises(line)) {
      swf_.emplace(options_.processors);
    } else if (auto table = SacctTable::from_header(line)) {
      auto reader = SacctReader::make(std::move(*table), options_.as_allocated);
      if (!reader) return fail("{}: {}", place(), reader.error().message);
      sacct_ = std::move(*reader);
      trace_.format = Trace::Format::sacct;
      for (const std::string& doubt : sacct_->doubts()) {
        trace_.warnings.push_back(fmt::format("{}: {}", place(), doubt));
      }
    } else if (++strange_lines_ > kMostLinesBeforeFormat) {
      return unknown_format();
    }
    return {};
  }

  Result<Row> read(std::string_view line) {
    if (swf_) return swf_->read(line);
    if (sacct_) return sacct_->read(line);
    return fail("it is neither an SWF record nor sacct's header");
  }

  Result<> add(Row row) {
    if (const auto* skipped = std::get_if<SkippedRow>(&row)) ++trace_.skipped[skipped->cause];
    auto* found = std::get_if<JobRow>(&row);
    if (found == nullptr) return {};
    if (trace_.jobs.size() == kMostJobs) return fail("{}: a trace is limited to {} jobs", place(), kMostJobs);
    total_run_ += found->job.run;
    if (total_run_ > kLongestReplay) {
      return fail("{}: the run times add up to over the limit of {} seconds", place(),
                  kLongestReplay.count());
    }
    found->job.user = intern(found->user, found->user, user_index_, trace_.users);
    found->job.request =
        intern(found->request.SerializeAsString(), found->request, request_index_, trace_.requests);
    trace_.jobs.push_back(std::move(found->job));
    return {};
  }

  using Index = std::unordered_map<std::string, std::uint32_t>;

  template <typename Value>
  static std::uint32_t intern(const std::string& key, const Value& value, Index& index,
                              std::vector<Value>& values) {
    const auto [entry, is_new] = index.try_emplace(key, static_cast<std::uint32_t>(values.size()));
    if (is_new) values.push_back(value);
    return entry->second;
  }

  Result<> finish() {
    if (!swf_ && !sacct_) return unknown_format();
    if (swf_) trace_.processors = swf_->processors();
    const std::size_t too_large = std::erase_if(trace_.jobs, [&](const TraceJob& job) {
      return trace_.processors && trace_.requests[job.request].resources().tasks() > *trace_.processors;
    });
    if (too_large > 0) trace_.skipped["larger than the machine"] = too_large;
    if (trace_.jobs.empty()) {
      return fail("{} has no usable job{}{}{}{}", lines_.name(),
                  trace_.skipped.empty() ? "" : "; rows skipped: ", describe_skipped(trace_),
                  bad_rows_.empty() ? "" : "; ", bad_rows_.empty() ? "" : bad_rows_[0]);
    }
    if (const auto bad = trace_.skipped.find(kBadRow);
        bad != trace_.skipped.end() && bad->second > bad_rows_.size()) {
      bad_rows_.push_back(fmt::format("{}: {} more bad rows", lines_.name(), bad->second - bad_rows_.size()));
    }
    std::ranges::move(bad_rows_, std::back_inserter(trace_.warnings));
    const auto comes_first = [](const TraceJob& a, const TraceJob& b) {
      return a.submit != b.submit ? a.submit < b.submit : natural_less(a.id, b.id);
    };
    if (!std::ranges::is_sorted(trace_.jobs, comes_first)) std::ranges::stable_sort(trace_.jobs, comes_first);
    return {};
  }

  LineReader lines_;
  ReadOptions options_;
  std::optional<SwfReader> swf_;
  std::optional<SacctReader> sacct_;
  std::size_t strange_lines_ = 0;
  Trace trace_;
  Index user_index_;
  Index request_index_;
  Seconds total_run_{};
  std::vector<std::string> bad_rows_;
};

}  // namespace

Result<Trace> read_trace(const std::string& path, const ReadOptions& options) {
  ALLOT_ASSIGN(LineReader lines, LineReader::open(path));
  return TraceBuilder(std::move(lines), options).build();
}

std::string describe_skipped(const Trace& trace) {
  std::vector<std::string> counts;
  counts.reserve(trace.skipped.size());
  for (const auto& [cause, count] : trace.skipped) counts.push_back(fmt::format("{} ({})", cause, count));
  return join(counts, ", ");
}

}  // namespace allot::sim

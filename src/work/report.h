#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "model/asker.h"
#include "work.pb.h"

// The report on useful work, as `allot report` and its route both ask for it and give it.
namespace allot::work {

struct PartName {
  std::string_view key;
  std::string_view label;
};

// In the order of WorkReport::Part.
inline constexpr std::array<PartName, pb::WorkReport::Part_ARRAYSIZE> kPartNames{{
    {"used", "Used"},
    {"idle", "Held but idle"},
    {"failed", "Lost to failure"},
    {"timed_out", "Lost to timeout"},
    {"preempted", "Lost to preemption"},
    {"unknown", "Held, use unknown"},
    {"reserved", "Reserved"},
    {"stranded", "Stranded"},
    {"down", "Down"},
    {"no_demand", "No demand"},
}};

struct ResourceName {
  std::string_view key;
  std::string_view unit;
};

// In the order of WorkQuery::Resource.
inline constexpr std::array<ResourceName, pb::WorkQuery::Resource_ARRAYSIZE> kResourceNames{
    {{"cpu", "cpu-seconds"}, {"gpu", "gpu-seconds"}, {"memory", "MiB-seconds"}}};

// In the order of Waits.percentile_ms.
inline constexpr std::array<std::string_view, 4> kPercentileNames{"p50", "p90", "p99", "max"};

struct Report {
  std::string cluster;
  pb::WorkReport work;
};

pb::WorkQuery usual_query();
Result<> choose_resource(pb::WorkQuery& query, std::string_view name);
Result<> choose_grouping(pb::WorkQuery& query, std::string_view names);

// What it returns has as many parts and percentiles as the tables above.
Result<Report> ask_for_report(model::Asker& controller, const pb::WorkQuery& query);

std::int64_t sum_of(const pb::WorkReport::Row& row);

// Of what was measured and not lost, the fraction that was used.
std::optional<double> efficiency_of(const pb::WorkReport::Row& row);

std::string to_json(const Report& report);

enum class CsvTable : std::uint8_t { parts, jobs };
Result<CsvTable> choose_table(std::string_view name);
std::string to_csv(const Report& report, CsvTable table);

// In quotes, on one line, and such that no spreadsheet takes any of it for a formula.
std::string csv_text(std::string_view text);

}  // namespace allot::work

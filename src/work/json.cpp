// docs/useful-work.md lists the keys. What is not known is null.

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "model/job_facts.h"
#include "work/efficiency.h"
#include "work/report.h"

namespace allot::work {
namespace {

using Json = nlohmann::ordered_json;

Json if_known(bool is_known, Json value) { return is_known ? std::move(value) : Json(); }
Json whole(std::optional<std::uint64_t> count, std::uint64_t unit = 1) {
  return count ? Json(*count * unit) : Json();
}
Json whole_of(std::optional<double> amount) { return amount ? Json(std::llround(*amount)) : Json(); }
Json rounded(std::optional<double> amount, double scale) {
  return amount ? Json(std::round(*amount * scale) / scale) : Json();
}
Json seconds(std::optional<double> amount) { return rounded(amount, 1e3); }
Json fraction(std::optional<double> amount) { return rounded(amount, 1e4); }

std::string text_of(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json parts_json(const pb::WorkReport::Row& row) {
  Json parts;
  for (std::size_t part = 0; const std::int64_t amount : row.parts()) parts[kPartNames[part++].key] = amount;
  return parts;
}

Json waits_json(const pb::WorkReport::Waits& waits) {
  Json json{{"jobs", waits.jobs()}};
  for (int place = 0; const std::string_view name : kPercentileNames)
    json[name] = waits.jobs() == 0 ? Json() : Json(static_cast<double>(waits.percentile_ms(place++)) / 1000);
  return json;
}

Json row_json(const pb::WorkReport::Row& row) {
  return {{"account", if_known(row.has_account(), row.account())},
          {"user", if_known(row.has_user(), row.user())},
          {"jobs", row.jobs()},
          {"held", sum_of(row)},
          {"efficiency", fraction(efficiency_of(row))},
          {"parts", parts_json(row)},
          {"waits", waits_json(row.waits())}};
}

Json wasteful_json(const pb::WorkReport::Job& job) {
  return {{"id", job.id()},
          {"name", job.name()},
          {"account", job.account()},
          {"user", job.user()},
          {"state", model::state_name(job.state())},
          {"part", kPartNames[job.part()].key},
          {"wasted", job.wasted()},
          {"held", job.held()}};
}

Json time_share_json(std::uint64_t count, const Share& share) {
  return {{"count", count},
          {"held_seconds", seconds(share.held)},
          {"used_seconds", seconds(share.used)},
          {"efficiency", fraction(share.efficiency())}};
}

Json fit_json(const Fit& fit) {
  return {{"cpus", whole(fit.cpus)},
          {"memory_mib_per_node", whole(fit.memory_mib_per_node)},
          {"time_minutes", whole(fit.time_minutes)},
          {"gpus", whole(fit.gpus)},
          {"options", join(fit.options, " ")},
          {"headroom", kHeadroom},
          {"notes", fit.notes}};
}

}  // namespace

std::string to_json(const Report& report) {
  const pb::WorkReport& work = report.work;
  const pb::WorkQuery& query = work.query();
  Json json{{"cluster", report.cluster},
            {"from", whole_seconds(from_ms(query.from_ms())).count()},
            {"until", whole_seconds(from_ms(query.until_ms())).count()},
            {"resource", kResourceNames[query.resource()].key},
            {"unit", kResourceNames[query.resource()].unit},
            {"by", Json::array()},
            {"capacity", work.capacity()},
            {"oversubscribed", work.oversubscribed()},
            {"whole", work.capacity() + work.oversubscribed()},
            {"parts", parts_json(work.total())},
            {"jobs", work.total().jobs()},
            {"efficiency", fraction(efficiency_of(work.total()))},
            {"waits", waits_json(work.total().waits())},
            {"rows", Json::array()},
            {"others", work.has_others() ? row_json(work.others()) : Json()},
            {"wasteful_jobs", Json::array()}};
  if (query.by_account()) json["by"].push_back("account");
  if (query.by_user()) json["by"].push_back("user");
  for (const pb::WorkReport::Row& row : work.rows()) json["rows"].push_back(row_json(row));
  for (const pb::WorkReport::Job& job : work.wasteful_jobs())
    json["wasteful_jobs"].push_back(wasteful_json(job));
  return text_of(json);
}

std::string to_json(const Efficiency& run) {
  const pb::JobRecord& job = run.job;
  const std::optional<Fit> fit = fit_for(run);
  Json gpu = time_share_json(run.gpus, run.gpu);
  gpu["peak_memory_bytes"] = whole(run.gpu_memory_kib, 1024);
  return text_of({
      {"id", model::job_label(job)},
      {"job_id", job.id()},
      {"name", run.submission.request().name()},
      {"cluster", run.cluster},
      {"user", run.submission.user()},
      {"group", run.submission.group()},
      {"state", model::state_name(job.state())},
      {"exit_code", whole(run.exit_code())},
      {"nodes", if_known(job.has_allocation(), job.allocation().shares_size())},
      {"time",
       {{"elapsed_seconds", seconds(run.time.used)},
        {"limit_seconds", whole_of(run.time.held)},
        {"efficiency", if_known(run.has_run(), fraction(run.time.efficiency()))}}},
      {"cpu", time_share_json(run.cpus, run.cpu)},
      {"memory",
       {{"held_bytes", whole_of(run.memory.held)},
        {"peak_bytes", whole_of(run.memory.used)},
        {"efficiency", fraction(run.memory.efficiency())}}},
      {"gpu", if_known(run.gpus > 0, std::move(gpu))},
      {"energy_joules", if_known(run.energy_millijoules.has_value(),
                                 static_cast<double>(run.energy_millijoules.value_or(0)) / 1000)},
      {"fit", fit ? fit_json(*fit) : Json()},
  });
}

}  // namespace allot::work

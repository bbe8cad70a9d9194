#include "api/accounts/tres.h"

#include <algorithm>

#include "api/reply.h"
#include "base/text.h"

namespace allot::api::accounts {
namespace {

// These count from 1, and a site's own from 1001.
constexpr std::string_view kBuiltInTres[] = {"cpu",     "mem",     "energy", "node",
                                             "billing", "fs/disk", "vmem",   "pages"};
constexpr std::size_t kFirstSiteTres = 1001;

constexpr Field<Tres> kTresFields[] = {
    {"type", kText, "cpu, mem, gres and so on",
     [](const Tres& it, Out out) { out(it.name.substr(0, it.name.find('/'))); }},
    {"name", kText, "What follows the type: gpu",
     [](const Tres& it, Out out) {
       const std::size_t slash = it.name.find('/');
       out(slash == std::string::npos ? "" : it.name.substr(slash + 1));
     }},
    {"id", kInteger, "As `sacctmgr show tres` has it", [](const Tres& it, Out out) { out(it.id); }},
    {"count", kInteger, "Memory is in MiB, except in what a step has used",
     [](const Tres& it, Out out) {
       if (it.count) out(std::min<std::uint64_t>(*it.count, INT64_MAX));
     }},
};

constexpr Field<std::vector<Tres>> kTresReplyFields[] = {
    {"TRES", kTresList, "What history tracks",
     [](const std::vector<Tres>& all, Out out) { out.each(kTres, all); }},
};

}  // namespace

constinit const Shape<Tres> kTres{"tres", kTresFields};
constinit const Shape<std::vector<Tres>> kTresReply = reply("openapi_tres_resp", kTresReplyFields);

TresCatalog::TresCatalog(std::span<const std::string> tracked) {
  for (const std::string_view name : kBuiltInTres) all_.push_back({std::string(name), all_.size() + 1});
  std::size_t id = kFirstSiteTres;
  for (const std::string& name : tracked) {
    if (std::ranges::count(all_, name, &Tres::name) == 0) all_.push_back({name, id++});
  }
}

void TresCatalog::write(const model::TresTotals& totals, Out out) const {
  Items items = out.list();
  for (const Tres& known : all_) {
    const auto found = std::ranges::find_if(
        totals, [&](const auto& each) { return equals_any_case(each.first, known.name); });
    if (found != totals.end()) items.next()(kTres, {known.name, known.id, found->second});
  }
}

}  // namespace allot::api::accounts

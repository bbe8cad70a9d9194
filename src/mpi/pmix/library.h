#pragma once

#include <pmix.h>
#include <pmix_server.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

// libpmix's types, with their memory looked after.
namespace allot::mpi {

using MallocText = std::unique_ptr<char, decltype(&std::free)>;

Result<> check_pmix(pmix_status_t status, std::string_view what);

pmix_proc_t pmix_process(const std::string& world, pmix_rank_t rank);

class InfoList {
 public:
  InfoList() = default;
  InfoList(InfoList&&) = default;
  InfoList& operator=(InfoList&&) = delete;
  ~InfoList();

  InfoList& text(const char* key, const std::string& value) { return load(key, value.c_str(), PMIX_STRING); }
  InfoList& flag(const char* key, bool value) { return load(key, &value, PMIX_BOOL); }
  InfoList& number(const char* key, std::uint32_t value) { return load(key, &value, PMIX_UINT32); }
  InfoList& small(const char* key, std::uint16_t value) { return load(key, &value, PMIX_UINT16); }
  InfoList& rank(const char* key, pmix_rank_t value) { return load(key, &value, PMIX_PROC_RANK); }
  InfoList& list(const char* key, InfoList& value);
  InfoList& load(const char* key, const void* value, pmix_data_type_t type);  // It copies the value.

  pmix_info_t* data() { return items_.data(); }
  std::size_t size() const { return items_.size(); }

 private:
  std::vector<pmix_info_t> items_;
};

}  // namespace allot::mpi

#include "mpi/pmix/library.h"

namespace allot::mpi {

Result<> check_pmix(pmix_status_t status, std::string_view what) {
  if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED) return {};
  return fail("libpmix cannot {}: {}", what, PMIx_Error_string(status));
}

pmix_proc_t pmix_process(const std::string& world, pmix_rank_t rank) {
  pmix_proc_t process{.rank = rank};
  world.copy(process.nspace, PMIX_MAX_NSLEN);
  return process;
}

InfoList::~InfoList() {
  for (pmix_info_t& item : items_) PMIx_Value_destruct(&item.value);
}

InfoList& InfoList::list(const char* key, InfoList& value) {
  const pmix_data_array_t array{PMIX_INFO, value.size(), value.data()};
  return load(key, &array, PMIX_DATA_ARRAY);
}

InfoList& InfoList::load(const char* key, const void* value, pmix_data_type_t type) {
  const pmix_status_t status = PMIx_Info_load(&items_.emplace_back(), key, value, type);
  ALLOT_ASSERT(status == PMIX_SUCCESS);
  return *this;
}

}  // namespace allot::mpi

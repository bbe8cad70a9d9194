#include "api/reply.h"

namespace allot::api {

int error_number(Fault fault) {
  switch (fault) {
    case Fault::busy:
    case Fault::queue_full: return 11;
    case Fault::incompatible_version: return 1005;
    case Fault::unreachable: return 1800;
    case Fault::nothing_changed: return 1900;
    case Fault::invalid_partition: return 2000;
    case Fault::no_default_partition: return 2001;
    case Fault::access_denied: return 2002;
    case Fault::partition_group_denied: return 2003;
    case Fault::invalid_task_count: return 2005;
    case Fault::invalid_node_count: return 2006;
    case Fault::invalid_user: return 2010;
    case Fault::too_large: return 2012;
    case Fault::node_config_unavailable:
    case Fault::invalid_topology: return 2014;
    case Fault::nodes_busy: return 2016;
    case Fault::invalid_job_id: return 2017;
    case Fault::invalid_node_name: return 2018;
    case Fault::storage_failed: return 2019;
    case Fault::job_already_done: return 2021;
    case Fault::job_pending: return 2024;
    case Fault::invalid_node_state:
    case Fault::reason_required: return 2028;
    case Fault::invalid_feature: return 2029;
    case Fault::not_supported: return 2036;
    case Fault::disabled: return 2037;
    case Fault::dependency_problem: return 2038;
    case Fault::invalid_memory: return 2044;
    case Fault::invalid_account: return 2045;
    case Fault::invalid_license: return 2048;
    case Fault::policy_violation: return 2050;
    case Fault::invalid_time_limit: return 2051;
    case Fault::reservation_denied: return 2052;
    case Fault::invalid_reservation: return 2053;
    case Fault::reservation_in_use: return 2055;
    case Fault::invalid_wckey: return 2057;
    case Fault::reservation_overlap: return 2058;
    case Fault::invalid_qos: return 2066;
    case Fault::partition_unavailable: return 2070;
    case Fault::circular_dependency: return 2071;
    case Fault::invalid_gres: return 2072;
    case Fault::job_not_pending: return 2073;
    case Fault::partition_in_use: return 2075;
    case Fault::step_limit: return 2076;
    case Fault::job_suspended: return 2077;
    case Fault::invalid_array: return 2081;
    case Fault::reservation_exists: return 2082;
    case Fault::job_finished: return 2084;
    case Fault::job_not_running: return 2085;
    case Fault::job_not_suspended: return 2087;
    case Fault::invalid_grant: return 4004;
    case Fault::outcome_unknown: return 5004;
    case Fault::invalid_cluster: return 7104;
    case Fault::other:
    case Fault::refused_by_filter: break;
  }
  return -1;
}

}  // namespace allot::api

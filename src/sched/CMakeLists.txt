add_subdirectory(shares)
add_subdirectory(limits)
allot_library(allot_sched allot_sched_limits Boost::headers)

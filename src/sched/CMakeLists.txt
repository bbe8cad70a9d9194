allot_library(allot_sched allot_model Boost::headers)

allot_library(allot_step_gauges allot_model ${CMAKE_DL_LIBS})

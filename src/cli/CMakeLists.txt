allot_library(allot_cli allot_model)

allot_program(allot QUICK_START allot_cli)

add_subdirectory(check)
target_link_libraries(allot PRIVATE allot_cli_check)
add_subdirectory(local)
target_link_libraries(allot PRIVATE allot_cli_local)
add_subdirectory(slurm/job_options)
add_subdirectory(slurm/sbatch)
target_link_libraries(allot PRIVATE allot_cli_sbatch)
add_subdirectory(slurm/listing)
add_subdirectory(slurm/view)
add_subdirectory(slurm/squeue)
add_subdirectory(slurm/sinfo)
add_subdirectory(slurm/show)
target_link_libraries(allot PRIVATE allot_cli_squeue allot_cli_sinfo)

# Slurm's commands are links to the one program.
foreach(command sacct sbatch scancel scontrol sinfo squeue)
  add_custom_command(TARGET allot POST_BUILD COMMAND ln -sf allot $<TARGET_FILE_DIR:allot>/${command} VERBATIM)
  install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${command} TYPE BIN)
endforeach()

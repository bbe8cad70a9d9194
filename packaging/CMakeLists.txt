# What goes with the programs: units, manual pages, completion, and the packages.

get_property(programs GLOBAL PROPERTY ALLOT_PROGRAMS)
get_property(slurm_commands GLOBAL PROPERTY ALLOT_SLURM_COMMANDS)
# All but those that only our own programs start. Each must answer --help.
set(public_programs ${programs})
list(REMOVE_ITEM public_programs allot-step allot-pmi allot-pmix)

find_program(PYTHON python3 REQUIRED)
file(GLOB generator CONFIGURE_DEPENDS manuals/*.py manuals/*.in)
set(manuals ${CMAKE_CURRENT_BINARY_DIR}/manuals)
add_custom_command(
  OUTPUT ${manuals}/slurm/zsh/_allot_slurm # The last to be written.
  COMMAND ${PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/manuals/make_manuals.py --bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
          --out ${manuals} --release ${PROJECT_VERSION} "--emulator=${CMAKE_CROSSCOMPILING_EMULATOR}"
          --programs ${public_programs} --slurm ${slurm_commands}
  DEPENDS ${generator} ${public_programs}
  COMMENT "Writing manual pages and completion"
  VERBATIM)
add_custom_target(manuals ALL DEPENDS ${manuals}/slurm/zsh/_allot_slurm)
add_custom_target(product) # All that is installed.
add_dependencies(product manuals pam_allot_adopt ${programs})

# install_manuals(OWNER ZSH_FOLDER [INSTALL_OPTION...]). A program that is one of `allot`'s commands has none of its own.
function(install_manuals owner zsh_folder)
  install(DIRECTORY ${manuals}/${owner}/man/ DESTINATION share/man OPTIONAL ${ARGN})
  install(DIRECTORY ${manuals}/${owner}/bash/ DESTINATION share/bash-completion/completions OPTIONAL ${ARGN})
  install(DIRECTORY ${manuals}/${owner}/zsh/ DESTINATION share/zsh/${zsh_folder} OPTIONAL ${ARGN})
endfunction()

foreach(owner ${public_programs} slurm)
  install_manuals(${owner} site-functions)
endforeach()
file(GLOB units CONFIGURE_DEPENDS *.service)
install(FILES ${units} DESTINATION lib/systemd/system)
install(DIRECTORY grafana DESTINATION share/allot)

include(packages.cmake)

# The packages, for scripts/package. They lay the files out otherwise than `cmake --install` does: every program and
# Slurm's names are in /usr/lib/allot/bin, with links in /usr/bin, so that Slurm can be installed beside them.

set(ALLOT_BUNDLE "" CACHE PATH "For RPMs in place of Debian packages: a folder of libraries that go with them")

# A program or unit is in the package `allot` unless it is named here.
set(controller_parts allot-controller allot-store allot-emulate)
set(agent_parts allot-agent allot-step allot-pmi allot-pmix allot-jobs)

set(base_package allot)
set(base_summary "workload manager for Linux clusters: commands")
set(base_text "This package has the allot command, which is also each of Slurm's commands.")
set(controller_package allot-controller)
set(controller_summary "workload manager for Linux clusters: controller")
set(controller_text "The controller keeps a cluster's state and schedules its jobs.")
set(agent_package allot-agent)
set(agent_summary "workload manager for Linux clusters: agent")
set(agent_text "The agent relays a machine's commands, and runs its jobs. Each machine has one.")
set(slurm_package allot-slurm-commands)
set(slurm_summary "workload manager for Linux clusters: Slurm's command names")
set(slurm_text "This package makes sbatch, squeue and the rest run Allot, in place of Slurm.")

if(ALLOT_BUNDLE)
  set(format rpm)
  set(zsh_folder site-functions)
  set(pam_folder lib64/security)
  set_property(TARGET ${programs} PROPERTY INSTALL_RPATH $ORIGIN/../lib)
  set_property(TARGET ${programs} PROPERTY INSTALL_RPATH_USE_LINK_PATH OFF)
else()
  set(format deb)
  set(zsh_folder vendor-completions)
  set(pam_folder lib/${CMAKE_LIBRARY_ARCHITECTURE}/security)
endif()

# Sets `into` to the options of install() that put a file in the package of `part`, and nowhere else.
function(place part)
  set(component base)
  foreach(candidate controller agent)
    if(part IN_LIST ${candidate}_parts)
      set(component ${candidate})
    endif()
  endforeach()
  set(into COMPONENT ${component} EXCLUDE_FROM_ALL PARENT_SCOPE)
endfunction()

function(install_on_path name)
  set(link ${CMAKE_CURRENT_BINARY_DIR}/links/${name})
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/links)
  file(CREATE_LINK ../lib/allot/bin/${name} ${link} SYMBOLIC)
  install(FILES ${link} DESTINATION bin ${ARGN})
endfunction()

foreach(program ${programs})
  place(${program})
  install(TARGETS ${program} DESTINATION lib/allot/bin ${into})
  if(program IN_LIST public_programs)
    install_on_path(${program} ${into})
    install_manuals(${program} ${zsh_folder} ${into})
  endif()
endforeach()
foreach(unit ${units})
  cmake_path(GET unit STEM name)
  place(${name})
  install(FILES ${unit} DESTINATION lib/systemd/system ${into})
endforeach()
install(DIRECTORY grafana DESTINATION share/allot COMPONENT controller EXCLUDE_FROM_ALL)
foreach(command ${slurm_commands})
  install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${command} DESTINATION lib/allot/bin COMPONENT base EXCLUDE_FROM_ALL)
  install_on_path(${command} COMPONENT slurm EXCLUDE_FROM_ALL)
endforeach()
install_manuals(slurm ${zsh_folder} COMPONENT slurm EXCLUDE_FROM_ALL)
install(TARGETS pam_allot_adopt DESTINATION ${pam_folder} COMPONENT agent EXCLUDE_FROM_ALL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/allot COMPONENT base EXCLUDE_FROM_ALL)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/allot
        COMPONENT base EXCLUDE_FROM_ALL)

# The notices of what is compiled in. The RPMs take Protocol Buffers and Lua from Debian too.
set(compiled_in libabsl-dev libboost-dev libc6 libexpected-dev libfmt-dev liblua5.4-dev libprotobuf-dev libspdlog-dev
                libstdc++6 libzstd-dev nlohmann-json3-dev)
foreach(library ${compiled_in})
  install(FILES /usr/share/doc/${library}/copyright DESTINATION share/doc/allot/licenses RENAME ${library}
          COMPONENT base EXCLUDE_FROM_ALL)
endforeach()

set(CPACK_COMPONENTS_ALL base controller agent slurm)
foreach(component ${CPACK_COMPONENTS_ALL})
  install(FILES copyright DESTINATION share/doc/${${component}_package} COMPONENT ${component} EXCLUDE_FROM_ALL)
endforeach()

set(CPACK_PACKAGE_NAME allot)
set(CPACK_PACKAGE_VENDOR "The Allot project")
set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(introduction "Allot shares a cluster among its users, and is compatible with Slurm.")
include(${format}/settings.cmake)
include(CPack)

install(DIRECTORY ${ALLOT_BUNDLE}/lib DESTINATION lib/allot USE_SOURCE_PERMISSIONS COMPONENT base EXCLUDE_FROM_ALL)
install(DIRECTORY ${ALLOT_BUNDLE}/licenses DESTINATION share/doc/allot COMPONENT base EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR RPM)
set(CPACK_RPM_COMPONENT_INSTALL ON)
set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_LICENSE Apache-2.0)
set(CPACK_RPM_PACKAGE_GROUP "System Environment/Base")
set(CPACK_PACKAGE_RELOCATABLE OFF)
# Left to itself, rpm would ask the system for the bundled libraries, and offer them to other packages.
set(CPACK_RPM_PACKAGE_AUTOREQPROV no)
set(CPACK_RPM_SPEC_MORE_DEFINE "%define _build_id_links none\n%define __os_install_post %{nil}")
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
    /usr/lib/systemd /usr/lib/systemd/system /usr/lib64/security /usr/share/bash-completion
    /usr/share/bash-completion/completions /usr/share/man /usr/share/man/man1 /usr/share/man/man8 /usr/share/zsh
    /usr/share/zsh/site-functions)

foreach(component ${CPACK_COMPONENTS_ALL})
  string(TOUPPER ${component} key)
  set(CPACK_RPM_${key}_PACKAGE_NAME ${${component}_package})
  set(CPACK_RPM_${key}_PACKAGE_SUMMARY ${${component}_summary})
  set(CPACK_RPM_${key}_PACKAGE_DESCRIPTION "${introduction}\n${${component}_text}")
  set(CPACK_RPM_${key}_PACKAGE_REQUIRES "allot = %{version}-%{release}")
  if(component MATCHES "controller|agent")
    set(unit allot-${component}.service)
    foreach(script post preun)
      configure_file(rpm/${script}.sh ${component}/${script} @ONLY)
    endforeach()
    set(CPACK_RPM_${key}_POST_INSTALL_SCRIPT_FILE ${CMAKE_CURRENT_BINARY_DIR}/${component}/post)
    set(CPACK_RPM_${key}_PRE_UNINSTALL_SCRIPT_FILE ${CMAKE_CURRENT_BINARY_DIR}/${component}/preun)
  endif()
endforeach()

set(CPACK_RPM_BASE_PACKAGE_REQUIRES "glibc >= 2.28")
set(CPACK_RPM_SLURM_PACKAGE_CONFLICTS slurm)

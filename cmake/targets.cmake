# One target for each folder. A target is built as one translation unit in a release, so names in
# anonymous namespaces must differ within a folder.

include(GNUInstallDirs)

# allot_library(NAME [DEPENDENCY...]): every source file in this folder but main.cpp.
function(allot_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${name} PRIVATE ${ALLOT_WARNINGS})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# allot_program(NAME [QUICK_START] DEPENDENCY...): this folder's main.cpp, installed in bin.
function(allot_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg QUICK_START "" "")
  add_executable(${name} main.cpp)
  target_compile_options(${name} PRIVATE ${ALLOT_WARNINGS})
  target_link_libraries(${name} PRIVATE ${arg_UNPARSED_ARGUMENTS})
  if(arg_QUICK_START AND CMAKE_BUILD_TYPE STREQUAL Release)
    target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc)
    if(MOLD) # Gathers the initialisers on a few pages, as GNU ld does unasked.
      target_link_options(${name} PRIVATE LINKER:-z,keep-text-section-prefix)
    endif()
  endif()
  install(TARGETS ${name})
  set_property(GLOBAL APPEND PROPERTY ALLOT_PROGRAMS ${name}) # For the manuals and the packages.
endfunction()

# allot_slurm_command(NAME PROGRAM): a link to that program of this folder, under Slurm's name for the command.
function(allot_slurm_command name program)
  add_custom_command(TARGET ${program} POST_BUILD COMMAND ln -sf ${program} $<TARGET_FILE_DIR:${program}>/${name} VERBATIM)
  install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} TYPE BIN)
  set_property(GLOBAL APPEND PROPERTY ALLOT_SLURM_COMMANDS ${name})
endfunction()

find_package(PkgConfig REQUIRED)
pkg_check_modules(PMIX REQUIRED IMPORTED_TARGET pmix>=4.2)

allot_library(allot_pmix allot_mpi_link PkgConfig::PMIX Threads::Threads)

allot_program(allot-pmix allot_pmix)
set_target_properties(allot-pmix PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

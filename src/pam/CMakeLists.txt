# The module is loaded into sshd, so it takes nothing from our other folders but headers.
allot_library(allot_pam tl::expected)
set_target_properties(allot_pam PROPERTIES POSITION_INDEPENDENT_CODE ON)

find_library(PAM_LIBRARY pam REQUIRED)
add_library(pam_allot_adopt MODULE main.cpp)
set_target_properties(pam_allot_adopt PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/security)
target_compile_options(pam_allot_adopt PRIVATE ${ALLOT_WARNINGS})
target_link_libraries(pam_allot_adopt PRIVATE allot_pam ${PAM_LIBRARY})
target_link_options(pam_allot_adopt PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS pam_allot_adopt DESTINATION lib/security)

allot_library(allot_web_dashboard allot_web allot_cli_view allot_cli_why)

# The front end is bundled here, in the build folder, and is the same for every processor.
find_program(NPM npm REQUIRED)
set(web ${PROJECT_SOURCE_DIR}/web)
set(manifest ${web}/package.json ${web}/package-lock.json ${web}/.npmrc)
set(modules ${CMAKE_CURRENT_BINARY_DIR}/node_modules)
add_custom_command(
  OUTPUT ${modules}/.package-lock.json
  COMMAND ${CMAKE_COMMAND} -E copy ${manifest} .
  COMMAND ${NPM} ci --omit=dev --prefer-offline --loglevel=error
  DEPENDS ${manifest}
  COMMENT "Fetching the dashboard's bundler and chart library"
  VERBATIM)

file(GLOB_RECURSE front_end CONFIGURE_DEPENDS ${web}/src/*)
set(bundle ${CMAKE_CURRENT_BINARY_DIR}/bundle)
set(files ${bundle}/dashboard.js ${bundle}/dashboard.css ${bundle}/index.html ${bundle}/icon.svg)
add_custom_command(
  OUTPUT ${files}
  COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${modules} ${modules}/.bin/esbuild dashboard=${web}/src/main.ts
          --bundle --minify --target=es2022 --log-level=warning --outdir=${bundle}
  COMMAND ${CMAKE_COMMAND} -E copy ${web}/src/index.html ${web}/src/icon.svg ${bundle}
  DEPENDS ${front_end} ${web}/tsconfig.json ${modules}/.package-lock.json
  COMMENT "Bundling the dashboard"
  VERBATIM)

set_source_files_properties(files.cpp PROPERTIES
  OBJECT_DEPENDS "${files}" COMPILE_DEFINITIONS ALLOT_WEB_FILES="${bundle}" SKIP_UNITY_BUILD_INCLUSION ON)
set_property(GLOBAL PROPERTY ALLOT_CHART_LICENSE ${modules}/uplot/LICENSE)

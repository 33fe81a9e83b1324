# The page's bundle, and the server that `kvgauge serve` runs.

include(cmake/PagePackages.cmake)

set(page_files index.html page.js page.css icon.svg licenses.txt)
list(TRANSFORM page_files PREPEND ${page_build}/bundle/)
add_custom_command(
  OUTPUT ${page_files}
  COMMAND ${KVGAUGE_NODE} ${page}/build.mjs
  DEPENDS ${page_sources}
  WORKING_DIRECTORY ${page_build}
  COMMENT "Bundling the page"
  VERBATIM)

# Opened by `serve` from lib/kvgauge or ../lib/kvgauge beside the program, and linked to nothing
# else: cpp-httplib brings OpenSSL, which would slow every start.
add_library(kvgauge_http MODULE fronts/serve/http_module.cpp)
set_target_properties(
  kvgauge_http PROPERTIES PREFIX "" OUTPUT_NAME http UNITY_BUILD OFF
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/kvgauge)
target_include_directories(kvgauge_http PRIVATE fronts core)
target_link_libraries(kvgauge_http PRIVATE PkgConfig::httplib Threads::Threads)

embed_files(kvgauge_cli page_file ${page_files})
add_dependencies(kvgauge_cli kvgauge_http)

# What bundling the page needs, for `serve` and for the static files alike.

find_program(KVGAUGE_NODE NAMES node nodejs REQUIRED)
find_program(KVGAUGE_NPM npm REQUIRED)

# The packages are installed in the build folder, so that the checkout stays clean.
set(page ${PROJECT_SOURCE_DIR}/fronts/page)
set(page_build ${PROJECT_BINARY_DIR}/page)
set(page_manifests ${page}/package.json ${page}/package-lock.json)
file(MAKE_DIRECTORY ${page_build})
add_custom_command(
  OUTPUT ${page_build}/installed
  COMMAND ${CMAKE_COMMAND} -E copy ${page_manifests} .
  COMMAND ${KVGAUGE_NPM} ci --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund
          --no-update-notifier --loglevel=error
  COMMAND ${CMAKE_COMMAND} -E touch installed
  DEPENDS ${page_manifests}
  WORKING_DIRECTORY ${page_build}
  COMMENT "Installing the page's packages"
  VERBATIM)

file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS ${page}/src/* core/message/*.po fronts/wasm/*.ts)
list(APPEND page_sources ${page_build}/installed ${page}/build.mjs ${page}/tsconfig.json)

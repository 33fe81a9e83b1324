# The WebAssembly module, linked twice from the same objects: for the static page with the reader's
# files as its disk, and for the npm package with Node's disk and the command line.

# fronts/wasm stands in for what needs a shared library.
add_layer(host BELOW core EXCEPT "/(curl|libcurl|nvml).cpp$")

file(GLOB command_sources CONFIGURE_DEPENDS fronts/cli/*.cpp fronts/cli/commands/*.cpp)
list(FILTER command_sources EXCLUDE REGEX "/(main|report|serve|verify).cpp$")
add_library(kvgauge_wasm OBJECT fronts/wasm/call.cpp fronts/wasm/http.cpp fronts/wasm/any_machine.cpp)
target_include_directories(kvgauge_wasm PUBLIC fronts tokens)
target_link_libraries(kvgauge_wasm PUBLIC kvgauge_host)

find_program(KVGAUGE_WASM_OPT wasm-opt HINTS ${EMSCRIPTEN_ROOT_PATH}/../../bin REQUIRED)

function(add_module name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES OUTPUT_NAME kvgauge SUFFIX .mjs
                                           RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${name})
  target_link_libraries(${name} PRIVATE kvgauge_wasm kvgauge_host kvgauge_core embind)
  # At a higher level Emscripten runs wasm-opt with options that conda-forge's is too old for.
  target_link_options(
    ${name} PRIVATE -O1 -g0 -Wno-version-check --no-entry -sASSERTIONS=0 -sDYNAMIC_EXECUTION=0
    -sEXPORTED_RUNTIME_METHODS=FS -sALLOW_MEMORY_GROWTH -sABORTING_MALLOC=0 -sSTACK_SIZE=8MB
    -Wl,--compress-relocations,--strip-all)
  # This saves 4% of the compressed size. -Os saves 1% more, in five times as long.
  set(features exception-handling bulk-memory sign-ext nontrapping-float-to-int mutable-globals
               reference-types multivalue)
  list(TRANSFORM features PREPEND --enable-)
  set(module $<TARGET_FILE_DIR:${name}>/kvgauge.wasm)
  add_custom_command(TARGET ${name} POST_BUILD
                     COMMAND ${KVGAUGE_WASM_OPT} -O1 ${features} ${module} -o ${module})
endfunction()

add_module(page_module fronts/wasm/page.cpp fronts/serve/routes.cpp fronts/serve/guard.cpp)
target_link_libraries(page_module PRIVATE workerfs.js)
target_link_options(page_module PRIVATE -sENVIRONMENT=worker)

add_module(node_module fronts/wasm/node.cpp ${command_sources})
target_link_options(node_module PRIVATE -sENVIRONMENT=node -sNODERAWFS)

# The notices of what is compiled in, from Debian's packages of the same releases.
set(notices ${PROJECT_BINARY_DIR}/notices.txt)
file(READ LICENSE own_licence)
file(READ fronts/wasm/NOTICE.txt text)
file(WRITE ${notices} "kvgauge\n\n${own_licence}\n\n${text}")
foreach(
  licence
  "RE2|${KVGAUGE_WASM_SOURCES}/re2/LICENSE"
  "yaml-cpp|${KVGAUGE_WASM_SOURCES}/yaml-cpp/LICENSE"
  "libcsv|${KVGAUGE_WASM_SOURCES}/libcsv/COPYING.LESSER"
  "zlib|${KVGAUGE_WASM_SOURCES}/zlib/LICENSE"
  "{fmt}|/usr/share/doc/libfmt-dev/copyright"
  "RapidJSON|/usr/share/doc/rapidjson-dev/copyright"
  "toml++|/usr/share/doc/libtomlplusplus-dev/copyright"
  "CLI11|/usr/share/doc/libcli11-dev/copyright"
  "Emscripten|${EMSCRIPTEN_ROOT_PATH}/LICENSE"
  "musl|${EMSCRIPTEN_ROOT_PATH}/system/lib/libc/musl/COPYRIGHT"
  "libc++|${EMSCRIPTEN_ROOT_PATH}/system/lib/libcxx/LICENSE.TXT")
  string(REPLACE "|" ";" licence ${licence})
  list(POP_FRONT licence library path)
  file(READ ${path} text)
  file(APPEND ${notices} "\n\n${library}\n\n${text}")
endforeach()

include(cmake/PagePackages.cmake)
set(dist ${PROJECT_SOURCE_DIR}/dist)
add_custom_target(
  kvgauge_page
  COMMAND ${KVGAUGE_NODE} ${page}/build.mjs ${dist}/page $<TARGET_FILE_DIR:page_module> ${notices}
  DEPENDS page_module ${page_sources}
  WORKING_DIRECTORY ${page_build}
  COMMENT "Writing dist/page"
  VERBATIM)
add_custom_target(
  kvgauge_npm
  COMMAND ${KVGAUGE_NPM} ci --ignore-scripts --prefer-offline --no-audit --no-fund
          --no-update-notifier --loglevel=error
  COMMAND ${KVGAUGE_NODE} build.mjs ${dist} $<TARGET_FILE_DIR:node_module> ${notices}
          ${PROJECT_VERSION}
  DEPENDS node_module
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/fronts/npm
  COMMENT "Packing the npm package into dist"
  VERBATIM)

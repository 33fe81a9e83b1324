# The core's libraries for WebAssembly, under the names of Libraries.cmake. They are the system's
# own releases, so that both builds read a file alike. `scripts/setup wasm` brings their sources.
enable_language(C)
set(KVGAUGE_WASM_SOURCES ${PROJECT_SOURCE_DIR}/.wasm/sources CACHE PATH
    "Holds the folders re2, yaml-cpp, libcsv and zlib")
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE BOTH)
list(APPEND CMAKE_PREFIX_PATH /usr)
add_compile_options(-fwasm-exceptions)
add_link_options(-fwasm-exceptions)

# Those that are only headers are linked into a folder of their own, away from the system's libc.
set(headers ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${headers})
foreach(folder fmt rapidjson toml++ CLI fast_float)
  file(CREATE_LINK /usr/include/${folder} ${headers}/${folder} SYMBOLIC)
endforeach()
include_directories(SYSTEM ${headers})
add_library(fmt::fmt-header-only INTERFACE IMPORTED)
target_compile_definitions(fmt::fmt-header-only INTERFACE FMT_HEADER_ONLY=1)

function(add_borrowed name folder include)
  list(TRANSFORM ARGN PREPEND ${KVGAUGE_WASM_SOURCES}/${folder}/)
  file(GLOB sources ${ARGN})
  if(NOT sources)
    message(FATAL_ERROR "${folder} is not in ${KVGAUGE_WASM_SOURCES}; run scripts/setup wasm")
  endif()
  list(FILTER sources EXCLUDE REGEX "filter[a-z0-9_]*.cc$") # RE2's FilteredRE2 is not used.
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} SYSTEM PUBLIC ${KVGAUGE_WASM_SOURCES}/${folder}/${include})
  target_compile_options(${name} PRIVATE -w -DNDEBUG)
endfunction()

add_borrowed(re2 re2 . re2/*.cc util/rune.cc util/strutil.cc)
add_borrowed(yaml-cpp yaml-cpp include src/*.cpp)
add_borrowed(csv libcsv . libcsv.c)
add_borrowed(inflate zlib . adler32.c crc32.c inffast.c inflate.c inftrees.c zutil.c)
# These define names that others define too.
set_target_properties(inflate PROPERTIES UNITY_BUILD OFF)
set(apart dfa nfa onepass prog)
list(TRANSFORM apart REPLACE ".+" "${KVGAUGE_WASM_SOURCES}/re2/re2/\\0.cc")
set_source_files_properties(${apart} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_library(PkgConfig::re2 ALIAS re2)
add_library(ZLIB::ZLIB ALIAS inflate)
set(csv_library csv)

# A 64-bit Count serves as an index throughout, once it is known to be below a size.
add_compile_options("SHELL:-include ${PROJECT_SOURCE_DIR}/fronts/wasm/prelude.h" -Wno-shorten-64-to-32)

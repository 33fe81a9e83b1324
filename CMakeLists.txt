cmake_minimum_required(VERSION 3.25)
project(kvgauge VERSION 0.1.0 LANGUAGES CXX)

option(KVGAUGE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(KVGAUGE_CORE_ONLY "Build only the core, which needs no cargo, curl, npm, httplib or CLI11" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The same objects go into the program and into the Python module.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
# Tables name only the fields of a row that differ from the defaults.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)
# GCC 12 sees overlapping copies in std::string concatenation where there are none (bug 105651).
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)

if(EMSCRIPTEN)
  include(cmake/WasmLibraries.cmake)
else()
  include(cmake/Libraries.cmake)
endif()
include(cmake/Embed.cmake)
include(cmake/Layers.cmake)

add_layer(core)
target_include_directories(kvgauge_core PUBLIC include)
target_link_libraries(kvgauge_core PUBLIC fmt::fmt-header-only PkgConfig::re2
                                   PRIVATE yaml-cpp ${csv_library} ZLIB::ZLIB)
target_compile_definitions(kvgauge_core PRIVATE KVGAUGE_VERSION="${PROJECT_VERSION}")
file(GLOB data_files CONFIGURE_DEPENDS data/* core/message/*.po)
embed_files(kvgauge_core embedded_file ${data_files})
include(cmake/Currencies.cmake)

if(KVGAUGE_TESTS)
  enable_testing()
  include(cmake/CoreTest.cmake)
endif()
if(EMSCRIPTEN)
  include(cmake/Wasm.cmake)
endif()
if(KVGAUGE_CORE_ONLY OR EMSCRIPTEN)
  return()
endif()

find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

add_layer(host BELOW core)
# libcurl is opened on first use, not linked: loading it costs more than a whole local answer.
target_include_directories(kvgauge_host SYSTEM PUBLIC ${CURL_INCLUDE_DIRS})

add_layer(tokens BELOW host)
add_layer(verify BELOW tokens)

add_library(kvgauge STATIC $<TARGET_OBJECTS:kvgauge_core> $<TARGET_OBJECTS:kvgauge_host>
                           $<TARGET_OBJECTS:kvgauge_tokens> $<TARGET_OBJECTS:kvgauge_verify>)
add_library(kvgauge::kvgauge ALIAS kvgauge)
target_include_directories(kvgauge PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(kvgauge PRIVATE PkgConfig::re2 yaml-cpp ${csv_library} ZLIB::ZLIB
                                      Threads::Threads ${CMAKE_DL_LIBS})
target_compile_features(kvgauge PUBLIC cxx_std_20)
include(cmake/Tokens.cmake)

add_layer(fronts BELOW verify EXCEPT "/fronts/(python|wasm)/|/main.cpp$|_module.cpp$")
target_link_libraries(kvgauge_fronts PRIVATE CLI11::CLI11)
add_library(kvgauge_cli STATIC $<TARGET_OBJECTS:kvgauge_fronts>)
target_include_directories(kvgauge_cli INTERFACE
                           $<TARGET_PROPERTY:kvgauge_fronts,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(kvgauge_cli PUBLIC kvgauge fmt::fmt-header-only)
include(cmake/Page.cmake)

add_executable(kvgauge_program fronts/cli/main.cpp)
set_target_properties(kvgauge_program PROPERTIES OUTPUT_NAME kvgauge)
target_link_libraries(kvgauge_program PRIVATE kvgauge_cli)
include(cmake/QuickStart.cmake)
include(cmake/Python.cmake)
include(cmake/Fuzz.cmake)
add_executable(speed_probe EXCLUDE_FROM_ALL tools/speed_fit/probe.cpp)
target_include_directories(speed_probe PRIVATE core host)
target_link_libraries(speed_probe PRIVATE kvgauge fmt::fmt-header-only)
if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  include(cmake/Install.cmake)
endif()

if(KVGAUGE_TESTS)
  add_subdirectory(tests)
endif()

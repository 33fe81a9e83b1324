find_package(GTest REQUIRED)
include(GoogleTest)
# Optimising the tests themselves takes minutes and saves no time.
add_compile_options(-O0)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC kvgauge_cli fmt::fmt-header-only GTest::gmock PkgConfig::httplib)
target_compile_definitions(test_support PRIVATE KVGAUGE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Stands in for the NVIDIA driver's library.
add_library(mock_nvml MODULE mocks/nvml.cpp)
set_target_properties(mock_nvml PROPERTIES CXX_VISIBILITY_PRESET default)
add_dependencies(test_support mock_nvml)
target_compile_definitions(test_support PUBLIC KVGAUGE_MOCK_NVML="$<TARGET_FILE:mock_nvml>")

set(KVGAUGE_TEST_SHARDS 0 CACHE STRING
    "How many processes share a program's tests; with 0, each test has its own")
set(test_properties ENVIRONMENT KVGAUGE_OFFLINE=1
                    ENVIRONMENT_MODIFICATION KVGAUGE_TODAY=set:2026-12-01)

function(add_shards program)
  math(EXPR last "${KVGAUGE_TEST_SHARDS} - 1")
  foreach(shard RANGE ${last})
    add_test(NAME ${program}.${shard}
             COMMAND ${CMAKE_COMMAND} -E env GTEST_TOTAL_SHARDS=${KVGAUGE_TEST_SHARDS}
                     GTEST_SHARD_INDEX=${shard} $<TARGET_FILE:${program}> --gtest_brief=1)
    set_tests_properties(${program}.${shard} PROPERTIES ${test_properties})
  endforeach()
endfunction()

# One test program for each top folder: host/ gives host_tests. Twenty files compile as one unit, so
# each keeps its names in a namespace of its own.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
foreach(source IN LISTS test_sources)
  string(REGEX REPLACE "/.*" "_tests" program ${source})
  if(NOT TARGET ${program})
    add_executable(${program})
    set_target_properties(${program} PROPERTIES UNITY_BUILD_BATCH_SIZE 20)
    target_link_libraries(${program} PRIVATE test_support GTest::gmock_main)
    if(KVGAUGE_TEST_SHARDS)
      add_shards(${program})
    else()
      gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                           PROPERTIES ${test_properties})
    endif()
  endif()
  target_sources(${program} PRIVATE ${source})
endforeach()

target_sources(fuzz_tests PRIVATE fuzz/launch_files.cpp fuzz/parts.cpp fuzz/replies.cpp
                                  fuzz/sizing.cpp fuzz/targets.cpp)
target_compile_definitions(fuzz_tests PRIVATE
                           KVGAUGE_FUZZ_CORPUS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/corpus")
target_compile_definitions(core_tests PRIVATE KVGAUGE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

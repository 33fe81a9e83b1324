# The libFuzzer program, for the `fuzz` preset. The tests replay its corpus without it.
option(KVGAUGE_FUZZ "Build the fuzzer, which needs clang" OFF)
if(NOT KVGAUGE_FUZZ)
  return()
endif()

add_executable(kvgauge_fuzz tests/fuzz/main.cpp tests/fuzz/mutate.cpp tests/fuzz/parts.cpp
                            tests/fuzz/launch_files.cpp tests/fuzz/replies.cpp
                            tests/fuzz/sizing.cpp tests/fuzz/targets.cpp
                            tests/support/gguf_writer.cpp tests/support/safetensors_writer.cpp)
target_include_directories(kvgauge_fuzz PRIVATE core host tokens verify tests)
target_link_libraries(kvgauge_fuzz PRIVATE kvgauge fmt::fmt-header-only)
# Only the library's branches should steer the search.
target_compile_options(kvgauge_fuzz PRIVATE -fno-sanitize=fuzzer-no-link)
target_link_options(kvgauge_fuzz PRIVATE -fsanitize=fuzzer)

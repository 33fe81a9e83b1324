# Builds tokens/crate with cargo, as an archive for the library and as a module for the program.
find_program(KVGAUGE_CARGO cargo HINTS $ENV{CARGO_HOME}/bin $ENV{HOME}/.cargo/bin
             DOC "Rust's build tool")
if(NOT KVGAUGE_CARGO)
  message(FATAL_ERROR "cargo was not found: run scripts/setup, or set KVGAUGE_CARGO")
endif()

set(crate ${PROJECT_SOURCE_DIR}/tokens/crate)
# Every preset links the same optimised build.
set(cargo_target ${PROJECT_SOURCE_DIR}/build-cargo)
set(KVGAUGE_TOKENS_ARCHIVE ${cargo_target}/release/libkvgauge_tokens.a)
set(KVGAUGE_TOKENS_MODULE ${cargo_target}/release/libkvgauge_tokens${CMAKE_SHARED_LIBRARY_SUFFIX})
file(GLOB_RECURSE crate_sources CONFIGURE_DEPENDS ${crate}/src/*.rs)

add_custom_command(
  OUTPUT ${KVGAUGE_TOKENS_ARCHIVE} ${KVGAUGE_TOKENS_MODULE}
  COMMAND ${KVGAUGE_CARGO} build --release --locked --manifest-path ${crate}/Cargo.toml
          --target-dir ${cargo_target}
  DEPENDS ${crate_sources} ${crate}/Cargo.toml ${crate}/Cargo.lock
  COMMENT "Building the tokenizer"
  VERBATIM)
add_custom_target(kvgauge_crate DEPENDS ${KVGAUGE_TOKENS_ARCHIVE})
# The crate's tests reuse its optimised dependencies, and are not optimised themselves.
add_custom_target(
  kvgauge_crate_tests
  COMMAND ${KVGAUGE_CARGO} test --release --locked --lib --manifest-path ${crate}/Cargo.toml
          --target-dir ${cargo_target} --config profile.release.package.kvgauge-tokens.opt-level=0
  USES_TERMINAL VERBATIM)

target_include_directories(kvgauge_tokens PRIVATE ${crate}/include)
set(links_archive $<NOT:$<BOOL:$<TARGET_PROPERTY:KVGAUGE_OPENS_TOKENIZER>>>)
target_link_libraries(kvgauge PRIVATE $<BUILD_INTERFACE:$<${links_archive}:${KVGAUGE_TOKENS_ARCHIVE}>>)
add_dependencies(kvgauge kvgauge_crate)
# Most of the archive is never called.
target_link_options(kvgauge INTERFACE $<$<PLATFORM_ID:Linux>:LINKER:--gc-sections>)

# The tokenizer is a module beside the program, which opens it on first use.
set_target_properties(kvgauge_program PROPERTIES KVGAUGE_OPENS_TOKENIZER ON)
target_sources(kvgauge_program PRIVATE fronts/modules/tokenizer_module.cpp)
target_include_directories(kvgauge_program PRIVATE tokens/crate/include)
set(tokenizer_module ${PROJECT_BINARY_DIR}/lib/kvgauge/tokens.so)
add_custom_command(
  OUTPUT ${tokenizer_module}
  COMMAND ${CMAKE_COMMAND} -E copy ${KVGAUGE_TOKENS_MODULE} ${tokenizer_module}
  DEPENDS ${KVGAUGE_TOKENS_MODULE} kvgauge_crate)
add_custom_target(kvgauge_tokenizer DEPENDS ${tokenizer_module})
add_dependencies(kvgauge_program kvgauge_tokenizer)

# Loading shared libraries takes a quarter of a local answer's time, so the optimised program
# carries its own copies where the system has their archives. libcsv is under the LGPL, and stays shared.
if(CMAKE_BUILD_TYPE STREQUAL Release AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  foreach(name re2 yaml-cpp z)
    find_library(KVGAUGE_${name}_ARCHIVE lib${name}.a)
    if(KVGAUGE_${name}_ARCHIVE)
      # It comes before the library that calls it; --gc-sections drops what is not used.
      target_link_libraries(kvgauge_program
                            PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${KVGAUGE_${name}_ARCHIVE}>")
    endif()
  endforeach()
  target_link_options(kvgauge_program PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
  # Packed relocations are a twentieth of the size, and are read at every start.
  include(CheckLinkerFlag)
  check_linker_flag(CXX "LINKER:--fatal-warnings,-z,pack-relative-relocs" KVGAUGE_PACKS_RELOCATIONS)
  if(KVGAUGE_PACKS_RELOCATIONS)
    target_link_options(kvgauge_program PRIVATE LINKER:-z,pack-relative-relocs)
  endif()
endif()

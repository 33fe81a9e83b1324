# The wheel's compiled files: the extension, the program with its modules, and a copy of each library
# that a machine with Python may lack.

set_target_properties(kvgauge_python PROPERTIES INSTALL_RPATH $ORIGIN/lib)
set_target_properties(kvgauge_program PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
set_target_properties(kvgauge_http PROPERTIES INSTALL_RPATH $ORIGIN/..)
foreach(target kvgauge_python kvgauge_program kvgauge_http)
  # An RPATH, unlike a RUNPATH, also finds what the copied libraries need.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endforeach()

install(TARGETS kvgauge_python DESTINATION kvgauge COMPONENT wheel)
install(TARGETS kvgauge_program DESTINATION kvgauge/bin COMPONENT wheel)
install(TARGETS kvgauge_http DESTINATION kvgauge/lib/kvgauge COMPONENT wheel)
install(FILES ${tokenizer_module} DESTINATION kvgauge/lib/kvgauge COMPONENT wheel)
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES
       EXECUTABLES $<TARGET_FILE:kvgauge_program>
       MODULES $<TARGET_FILE:kvgauge_python> $<TARGET_FILE:kvgauge_http>
       PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|z|ssl|crypto)\\.so"
       RESOLVED_DEPENDENCIES_VAR libraries)
  foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME name)
    file(COPY_FILE ${library} ${CMAKE_INSTALL_PREFIX}/kvgauge/lib/${name})
  endforeach()
]] COMPONENT wheel)

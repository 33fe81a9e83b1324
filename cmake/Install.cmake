# Two components: `program` is what the .deb holds, and `library` serves find_package(kvgauge).
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(manuals ${PROJECT_BINARY_DIR}/manuals)
add_custom_command(
  OUTPUT ${manuals}/kvgauge.1
  BYPRODUCTS ${manuals}/kvgauge ${manuals}/_kvgauge ${manuals}/kvgauge.fish
  COMMAND ${CMAKE_COMMAND} -E make_directory ${manuals}
  COMMAND kvgauge_program completion bash > ${manuals}/kvgauge
  COMMAND kvgauge_program completion zsh > ${manuals}/_kvgauge
  COMMAND kvgauge_program completion fish > ${manuals}/kvgauge.fish
  COMMAND kvgauge_program manual > ${manuals}/kvgauge.1
  DEPENDS kvgauge_program
  COMMENT "Writing the man page and the completions")
add_custom_target(kvgauge_manuals ALL DEPENDS ${manuals}/kvgauge.1)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
set(share ${CMAKE_INSTALL_DATADIR})
install(TARGETS kvgauge_program)
# The program looks for its modules at this place, whatever the system's library folder.
install(TARGETS kvgauge_http DESTINATION lib/kvgauge)
install(FILES ${tokenizer_module} DESTINATION lib/kvgauge)
install(FILES ${manuals}/kvgauge.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${manuals}/kvgauge DESTINATION ${share}/bash-completion/completions)
install(FILES ${manuals}/_kvgauge DESTINATION ${share}/zsh/vendor-completions)
install(FILES ${manuals}/kvgauge.fish DESTINATION ${share}/fish/vendor_completions.d)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/kvgauge)
install(TARGETS kvgauge EXPORT kvgauge_targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ${KVGAUGE_TOKENS_ARCHIVE} TYPE LIB)
cmake_path(GET KVGAUGE_TOKENS_ARCHIVE FILENAME tokens_archive)
target_link_libraries(
  kvgauge PRIVATE $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/${tokens_archive}>)
install(DIRECTORY include/kvgauge TYPE INCLUDE)
install(EXPORT kvgauge_targets FILE kvgauge-targets.cmake NAMESPACE kvgauge::
        DESTINATION ${package_folder})
configure_package_config_file(cmake/kvgauge-config.cmake.in kvgauge-config.cmake
                              INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(kvgauge-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/kvgauge-config.cmake
              ${PROJECT_BINARY_DIR}/kvgauge-config-version.cmake DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};kvgauge;program;/")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The kvgauge developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "How much memory a language model needs for your load")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Sizes the KV cache and each card's budget for transformers, llama.cpp, Ollama,\nvLLM and SGLang, and tests the result on a real server.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# libcurl is opened at run time, so no tool can see that it is needed.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcurl4, ca-certificates")
include(CPack)

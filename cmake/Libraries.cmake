# The core's libraries as the system has them. WasmLibraries.cmake gives the same names.
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(RapidJSON REQUIRED)
find_package(tomlplusplus REQUIRED) # Only its headers are used.
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)
find_library(csv_library csv REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)

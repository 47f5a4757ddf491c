file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(benchmark ${sources})
target_link_libraries(benchmark PRIVATE replay PkgConfig::SQLITE)
add_dependencies(benchmark fairshared)

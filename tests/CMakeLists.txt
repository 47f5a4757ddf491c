add_subdirectory(unit)
add_subdirectory(benchmark)
add_subdirectory(e2e/client/driver)
add_subdirectory(fuzz)

pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check>=0.15)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(unit_tests ${sources} ${PROJECT_SOURCE_DIR}/daemon/store/key_index.c
    ${PROJECT_SOURCE_DIR}/daemon/store/database.c ${PROJECT_SOURCE_DIR}/daemon/store/resource_sums.c)
target_link_libraries(unit_tests PRIVATE engine slurm_levels PkgConfig::CHECK PkgConfig::SQLITE)

add_test(NAME unit_tests COMMAND unit_tests)
add_test(NAME unit_tests_fail_when_none_match COMMAND unit_tests)
set_tests_properties(unit_tests_fail_when_none_match PROPERTIES
    ENVIRONMENT CK_RUN_SUITE=no_such_suite WILL_FAIL TRUE)

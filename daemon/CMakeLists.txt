pkg_check_modules(LIBEVENT REQUIRED IMPORTED_TARGET libevent_core>=2.1)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3>=3.37)
pkg_check_modules(SYSTEMD IMPORTED_TARGET libsystemd)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(fairshared ${sources})
target_link_libraries(fairshared PRIVATE engine codec schema PkgConfig::LIBEVENT PkgConfig::SQLITE
    Threads::Threads)
if(SYSTEMD_FOUND)
    target_link_libraries(fairshared PRIVATE PkgConfig::SYSTEMD)
    target_compile_definitions(fairshared PRIVATE HAVE_SYSTEMD)
endif()

install(TARGETS fairshared)

file(GLOB page_files CONFIGURE_DEPENDS page/*.html page/*.css page/*.js page/*.svg)
embed_files(page_files ${page_files})

add_messages(group_records ${PROJECT_SOURCE_DIR} daemon/standby/records.proto)
target_link_libraries(group_records PUBLIC fairshare_messages)

file(GLOB protos CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/proto/fairshare/v1/*.proto)
write_enum_cases(enum_cases.h ${protos})

# All but main, so that tests can run a daemon in their own process.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(daemon STATIC ${sources})
target_include_directories(daemon PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(daemon PUBLIC engine codec schema page_files chart_files group_records
    PkgConfig::LIBEVENT PkgConfig::SQLITE PkgConfig::ZLIB PkgConfig::MICROHTTPD Threads::Threads)
link_optional_libraries(daemon SYSTEMD MUNGE)

add_executable(fairshared main.c)
target_link_libraries(fairshared PRIVATE daemon)

file(GLOB sources CONFIGURE_DEPENDS *.c)

function(add_libfairshare name type)
    add_library(${name} ${type} ${sources} ${ARGN})
    target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
    target_link_libraries(${name} PUBLIC fairshare_messages PRIVATE OpenSSL::SSL PkgConfig::INIH)
    link_optional_libraries(${name} MUNGE)
endfunction()

# Of lib/ it has only two files, which neither allocate nor abort.
add_libfairshare(fairshare SHARED ${PROJECT_SOURCE_DIR}/lib/common/error.c
    ${PROJECT_SOURCE_DIR}/lib/common/ini_text.c)
add_library(fairshare::fairshare ALIAS fairshare)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(fairshare PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${exports})
target_link_options(fairshare PRIVATE LINKER:--version-script=${exports})

# The project's own programs link this one, and so run from anywhere.
if(FAIRSHARED_PROGRAMS)
    add_libfairshare(fairshare_static STATIC)
    target_link_libraries(fairshare_static PRIVATE common)
endif()

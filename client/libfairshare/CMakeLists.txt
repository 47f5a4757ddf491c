file(GLOB sources CONFIGURE_DEPENDS *.c)

# The project's own programs link this one, and so run from anywhere.
add_library(fairshare_static STATIC ${sources})
target_include_directories(fairshare_static PUBLIC include)
target_link_libraries(fairshare_static PUBLIC messages)

add_library(fairshare SHARED ${sources})
set_target_properties(fairshare PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_include_directories(fairshare PUBLIC include)
target_link_libraries(fairshare PUBLIC messages)
target_link_options(fairshare PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

install(TARGETS fairshare)
install(FILES include/fairshare.h TYPE INCLUDE)
install_template(fairshare.pc.in ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

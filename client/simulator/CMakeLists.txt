file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(simulator STATIC ${sources})
target_link_libraries(simulator PUBLIC import engine codec fairshare_static m)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(replay STATIC ${sources})
target_link_libraries(replay PUBLIC import engine codec fairshare_static m)

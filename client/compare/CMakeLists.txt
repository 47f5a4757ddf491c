file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(compare STATIC ${sources})
target_link_libraries(compare PUBLIC replay)

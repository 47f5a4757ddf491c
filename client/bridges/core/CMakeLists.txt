# What all bridges share. It knows no resource manager, and links none of their libraries.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(bridge_core STATIC ${sources})
target_link_libraries(bridge_core PUBLIC common codec fairshare_static)
link_optional_libraries(bridge_core SYSTEMD)

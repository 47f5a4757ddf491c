file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(import STATIC ${sources})
target_link_libraries(import PUBLIC sheets PkgConfig::ZLIB m)

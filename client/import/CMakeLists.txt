file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(import STATIC ${sources})
target_link_libraries(import PUBLIC engine codec ${CSV_LIBRARY} PkgConfig::ZLIB m)

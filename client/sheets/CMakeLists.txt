file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(sheets STATIC ${sources})
target_link_libraries(sheets PUBLIC engine codec ${CSV_LIBRARY})

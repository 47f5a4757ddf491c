file(GLOB common_sources CONFIGURE_DEPENDS common/*.c)
add_library(common STATIC ${common_sources})
target_link_libraries(common PRIVATE PkgConfig::INIH PUBLIC m)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${common_sources})
add_library(engine STATIC ${sources})
target_link_libraries(engine PUBLIC common)

file(GLOB chart_files CONFIGURE_DEPENDS web/*.css web/*.js)
embed_files(chart_files ${chart_files})

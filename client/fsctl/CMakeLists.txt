file(GLOB report_files CONFIGURE_DEPENDS output/*.css output/*.js)
embed_files(report_files ${report_files})

# All but main, so that reference/ can read the list of commands.
file(GLOB sources CONFIGURE_DEPENDS *.c commands/*.c framework/*.c output/*.c results/*.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(fsctl_commands STATIC ${sources})
target_link_libraries(fsctl_commands PUBLIC simulator chart_files report_files)

add_executable(fsctl main.c)
target_link_libraries(fsctl PRIVATE fsctl_commands)

# The build runs the program that makes the reference, which a cross build cannot.
if(NOT CMAKE_CROSSCOMPILING)
    add_subdirectory(reference)
endif()

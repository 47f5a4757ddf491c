file(GLOB report_files CONFIGURE_DEPENDS ../html/*.css ../html/*.js)
embed_files(report_files ${report_files})

# All but main, so that reference/ can read the table of commands.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c ../html/*.c ../output/*.c ../views/*.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(fsctl_commands STATIC ${sources})
target_link_libraries(fsctl_commands PUBLIC simulator chart_files report_files)

add_executable(fsctl main.c)
target_link_libraries(fsctl PRIVATE fsctl_commands)

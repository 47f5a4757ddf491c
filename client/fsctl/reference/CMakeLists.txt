# Makes the man pages, the bash completion and docs/commands.md, from templates and the code's tables.
add_executable(fill-template fill_template.c)
target_link_libraries(fill-template PRIVATE fsctl_commands)
set_target_properties(fill-template PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Makes a file of the template's name here, with the directories and the tables filled in.
function(fill_template template)
    get_filename_component(name ${template} NAME)
    configure_file(${template} templates/${name} @ONLY)
    add_custom_command(OUTPUT ${name} COMMAND fill-template templates/${name} > ${name}
        DEPENDS fill-template ${CMAKE_CURRENT_BINARY_DIR}/templates/${name} VERBATIM)
endfunction()

function(add_man_page page)
    string(REGEX MATCH "[0-9]$" section ${page})
    set(output man/man${section}/${page})
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man/man${section})
    fill_template(${PROJECT_SOURCE_DIR}/docs/man/${page}.scd)
    add_custom_command(OUTPUT ${output} COMMAND ${SCDOC} < ${page}.scd > ${output}
        DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/${page}.scd VERBATIM)
    target_sources(reference PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${output})
endfunction()

fill_template(templates/fsctl.bash)
fill_template(templates/commands.md)
add_custom_target(reference ALL DEPENDS fsctl.bash commands.md)

add_custom_target(update-commands-md
    COMMAND ${CMAKE_COMMAND} -E copy commands.md ${PROJECT_SOURCE_DIR}/docs VERBATIM)
add_dependencies(update-commands-md reference)

file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man)
find_program(SCDOC scdoc)
if(NOT SCDOC)
    message(STATUS "Without scdoc, the man pages are not built")
    return()
endif()
foreach(page fsctl.1 fairshared.conf.5 fairshared-client.conf.5 fairshared.8)
    add_man_page(${page})
endforeach()
if(TARGET fairshared-slurm)
    add_man_page(fairshared-slurm.8)
endif()

# try_libslurm(RESULT FILE...) compiles the files as the build will, and links them with libslurm.
# It sets RESULT to the first error, or to nothing if there is none.
function(try_libslurm result)
    # An upgrade of Slurm calls for a new trial.
    file(GLOB headers ${SLURM_INCLUDE_DIR}/slurm/*.h)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})

    get_directory_property(options COMPILE_OPTIONS)
    get_directory_property(link_options LINK_OPTIONS)
    set(CMAKE_TRY_COMPILE_CONFIGURATION ${CMAKE_BUILD_TYPE})
    set(locale "$ENV{LC_ALL}")
    set(ENV{LC_ALL} C)
    # The project's own libraries are not built yet, so only Slurm's symbols must be there.
    try_compile(SLURM_TRIAL_HAS_LINKED ${CMAKE_CURRENT_BINARY_DIR}/trial SOURCES ${ARGN}
        CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${PROJECT_SOURCE_DIR};${PROTOBUF_C_INCLUDE_DIRS}"
        COMPILE_DEFINITIONS -D_GNU_SOURCE ${options} -Werror=implicit-function-declaration
            -Werror=incompatible-pointer-types -Werror=int-conversion
        LINK_OPTIONS ${link_options} LINKER:--warn-unresolved-symbols
        LINK_LIBRARIES libslurm m
        OUTPUT_VARIABLE output)
    set(ENV{LC_ALL} "${locale}")

    string(REGEX MATCH "undefined [a-z :]* `?slurm[^\n]*" trouble "${output}")
    if(NOT SLURM_TRIAL_HAS_LINKED)
        string(REGEX MATCH "[^\n]*error: [^\n]*" trouble "${output}\nerror: the trial build failed")
    endif()
    set(${result} "${trouble}" PARENT_SCOPE)
endfunction()

# Apart from libslurm, so that unit tests can link it.
add_library(slurm_levels STATIC levels.c)
target_link_libraries(slurm_levels PUBLIC common)

if(NOT FAIRSHARED_WITH_SLURM OR NOT SLURM_INCLUDE_DIR OR NOT SLURM_LIBRARY)
    message(STATUS "Without libslurm, fairshared-slurm is not built")
    return()
endif()

add_library(libslurm UNKNOWN IMPORTED GLOBAL)
set_target_properties(libslurm PROPERTIES
    IMPORTED_LOCATION ${SLURM_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${SLURM_INCLUDE_DIR})

# Only the files in libslurm/ use libslurm, whose interface changes with most releases.
include(try_libslurm.cmake)
file(GLOB callers CONFIGURE_DEPENDS libslurm/*.c)
try_libslurm(trouble ${callers})
if(trouble)
    message(WARNING "fairshared-slurm is not built, but everything else is. It knows Slurm 22.05 "
        "to 26.05, and does not fit the Slurm in ${SLURM_INCLUDE_DIR}:\n ${trouble}")
    return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/levels\\.c$")
add_executable(fairshared-slurm ${sources})
target_link_libraries(fairshared-slurm PRIVATE slurm_levels bridge_core libslurm m)

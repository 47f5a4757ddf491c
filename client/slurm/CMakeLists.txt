# Apart from libslurm, so that unit tests can link it.
add_library(slurm_levels STATIC steer/levels.c)
target_link_libraries(slurm_levels PUBLIC engine)

find_path(SLURM_INCLUDE_DIR slurm/slurm.h)
find_library(SLURM_LIBRARY slurm)
if(NOT SLURM_INCLUDE_DIR OR NOT SLURM_LIBRARY)
    message(STATUS "libslurm was not found, so fairshared-slurm is not built")
    return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/levels\\.c$")
add_executable(fairshared-slurm ${sources})
target_include_directories(fairshared-slurm SYSTEM PRIVATE ${SLURM_INCLUDE_DIR})
target_link_libraries(fairshared-slurm PRIVATE slurm_levels codec fairshare_static ${SLURM_LIBRARY})
install(TARGETS fairshared-slurm)

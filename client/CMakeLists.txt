add_subdirectory(import)

add_subdirectory(simulator)

add_subdirectory(fsctl)
# The build runs the program that makes the reference, which a cross build cannot.
if(NOT CMAKE_CROSSCOMPILING)
    add_subdirectory(reference)
endif()

add_subdirectory(slurm)

add_subdirectory(examples)

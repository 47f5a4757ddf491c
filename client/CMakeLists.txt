add_subdirectory(import)

add_subdirectory(simulator)

add_subdirectory(fsctl)

add_subdirectory(slurm)

add_subdirectory(examples)

add_subdirectory(import)

add_subdirectory(simulator)

add_subdirectory(fsctl)

add_subdirectory(bridges)

add_subdirectory(examples)

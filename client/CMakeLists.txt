add_subdirectory(import)

add_subdirectory(simulator)

add_subdirectory(bridges)

# After the bridges, since it writes the man pages of those that are built.
add_subdirectory(fsctl)

add_subdirectory(examples)

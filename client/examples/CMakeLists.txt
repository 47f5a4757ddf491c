add_executable(example-manager manager.c)
target_link_libraries(example-manager PRIVATE fairshare)

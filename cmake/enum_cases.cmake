# write_enum_cases(HEADER PROTO...) writes a header with one macro for each enum in the files.
# CASES_OF_JOB_STATE(JOB) stands for SAME(JOB_PENDING, 1) SAME(JOB_RUNNING, 2) and so on, for all
# values but the first, JOB_STATE_UNSPECIFIED. See daemon/api/enums.c.
function(write_enum_cases header)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
    foreach(proto IN LISTS ARGN)
        file(STRINGS ${proto} values REGEX "^ +[A-Z0-9_]+ = [0-9]+")
        foreach(value IN LISTS values)
            if(value MATCHES "^ +([A-Z0-9_]+)_UNSPECIFIED = 0")
                set(enum ${CMAKE_MATCH_1})
                string(APPEND macros "\n#define CASES_OF_${enum}(prefix)")
            elseif(value MATCHES "^ +${enum}_([A-Z0-9_]+) = ([0-9]+)")
                string(APPEND macros " SAME(prefix##_${CMAKE_MATCH_1}, ${CMAKE_MATCH_2})")
            endif()
        endforeach()
    endforeach()
    file(GENERATE OUTPUT ${header} CONTENT "${macros}\n")
endfunction()

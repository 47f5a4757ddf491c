# Appends to `source` the C array `array`, with the text of the file at `path`.
function(embed_text array path)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} bytes HEX)
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
    set(source "${source}static const char ${array}[] = {${bytes}0};\n" PARENT_SCOPE)
endfunction()

# embed_files(NAME FILE...) makes the library NAME, with the files' text in `const EmbeddedFile NAME[]`.
# See lib/common/file.h.
function(embed_files name)
    set(rows "")
    set(source "#include \"lib/common/file.h\"\n")
    foreach(path IN LISTS ARGN)
        get_filename_component(file ${path} NAME)
        string(MAKE_C_IDENTIFIER "text_${file}" array)
        embed_text(${array} ${path})
        string(APPEND rows "{\"${file}\", ${array}},")
    endforeach()
    string(APPEND source "const EmbeddedFile ${name}[] = {${rows}{0}};\n")
    file(GENERATE OUTPUT ${name}.c CONTENT "${source}")
    add_library(${name} STATIC ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
endfunction()

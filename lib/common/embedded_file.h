/* A text file that is compiled in by cmake/embed.cmake. A list of them ends with a NULL name. */
#pragma once

typedef struct {
    const char *name; /* without its folder */
    const char *text;
} EmbeddedFile;

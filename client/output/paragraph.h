/* Running text, wrapped to under 80 columns whatever it is printed on, so that it suits email. */
#pragma once

#include <stdio.h>

#include "lib/common/text.h"

enum {
    PARAGRAPH_WIDTH = 79
};

/* Goes on from `column`, and begins further lines at `indent`. */
void print_wrapped(FILE *stream, const char *text, int column, int indent);

/* Prints it to standard output, with lines after the first at `indent`, and empties it. */
void paragraph_print(TextBuffer *paragraph, int indent);

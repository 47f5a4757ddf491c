/* Running text, wrapped to under 80 columns whatever it is printed on, so that it suits email. */
#pragma once

#include <stdio.h>

#include "lib/base/memory.h"

enum {
    PARAGRAPH_WIDTH = 79
};

/* Goes on from `column`, and begins further lines at `indent`. */
void print_wrapped(FILE *stream, const char *text, int column, int indent);

/* Text that is put together piece by piece. Empty when zeroed. */
typedef ARRAY(char) Paragraph;

void paragraph_add(Paragraph *paragraph, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Prints it to standard output, with lines after the first at `indent`, and empties it. */
void paragraph_print(Paragraph *paragraph, int indent);

/* Text that is put together piece by piece. */
#pragma once

#include <stdarg.h>

#include "lib/common/memory.h"

/* Empty when zeroed. Once anything is added, `items` ends in a NUL that `count` leaves out. */
typedef ARRAY(char) Paragraph;

void paragraph_add(Paragraph *paragraph, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void paragraph_add_from_list(Paragraph *paragraph, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

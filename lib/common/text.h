/* Builds text with printf formats, and tests what a text begins with or is made of.
 *
 * ShortText and Sentence have a fixed size and are returned by value, so nothing has to be freed.
 * `f(...).text` is valid until the end of the statement. TextBuffer grows, for longer text. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>

#include "lib/common/memory.h"

/* A formatted number, time or short name. units.h has the functions that make one. */
typedef struct {
    char text[48];
} ShortText;

typedef struct {
    char text[768];
} Sentence;

/* What does not fit is cut off. */
Sentence sentence_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Empty when zeroed. After the first text_append, `items` ends in a NUL that `count` leaves out.
 * Release with ARRAY_FREE. */
typedef ARRAY(char) TextBuffer;

void text_append(TextBuffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_append_from_list(TextBuffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

static inline bool text_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* The text after the first `mark`, or the text's end if it has none. */
static inline const char *text_after(const char *text, char mark)
{
    const char *end = strchrnul(text, mark);
    return *end != '\0' ? end + 1 : end;
}

#define DIGITS "0123456789"

/* True for empty text too. */
static inline bool text_has_only(const char *text, const char *characters)
{
    return text[strspn(text, characters)] == '\0';
}

/* Skips the byte order mark with which some editors begin a UTF-8 file. */
static inline const char *text_after_byte_order_mark(const char *text)
{
    return text_starts_with(text, "\xEF\xBB\xBF") ? text + 3 : text;
}

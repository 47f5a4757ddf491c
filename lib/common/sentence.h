/* A sentence for people, returned by value. */
#pragma once

/* `f(...).text` lasts to the end of the statement. */
typedef struct {
    char text[768];
} Sentence;

/* What does not fit is cut off. */
Sentence sentence_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* What the reader of a file passed over. Beyond the first few of a kind, notes are only counted. */
#pragma once

#include <stdarg.h>

#include "client/sheets/remark.h"

/* The notes that were made from one format. */
typedef struct {
    const char *format;
    size_t count;
    Fairshare__V1__RowProblem *last_kept;
} NoteKind;

/* Empty when zeroed. The messages live in the arena that they were added with. */
typedef struct {
    Remarks kept;
    ARRAY(NoteKind) kinds;
} Notes;

/* The format is a literal, whose address tells the kind. */
void notes_add(Notes *notes, Arena *arena, int line, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
void notes_add_from_list(Notes *notes, Arena *arena, int line, const char *format,
                         va_list arguments) __attribute__((format(printf, 4, 0)));

/* Has the last kept note of each kind say how many were left out. Call it once, after the last. */
void notes_finish(Notes *notes, Arena *arena);

void notes_free(Notes *notes);

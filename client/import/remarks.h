/* What the reader of a file has to say about its lines. */
#pragma once

#include <fairshare/v1/ledger.pb-c.h>
#include <stdarg.h>

#include "lib/common/memory.h"
#include "proto/codec/arena.h"

typedef ARRAY(Fairshare__V1__RowProblem *) Remarks;

/* The remark and a copy of its message live in the arena. */
static inline Fairshare__V1__RowProblem *remark_create(Arena *arena, int line, const char *message)
{
    Fairshare__V1__RowProblem *remark = ARENA_MESSAGE(arena, row_problem);
    remark->line = line;
    remark->message = arena_copy_text(arena, message);
    return remark;
}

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

/* A remark is a message about one line of an input file. It is a problem, which stops the
 * import, or a note, which says what was skipped or changed.
 *
 * A reader adds problems to a Remarks list with remark_create. It adds notes with notes_add, and
 * calls notes_finish once after the last. Only the first few notes of each kind are kept, so
 * that a large file does not flood the terminal. */
#pragma once

#include <fairshare/v1/ledger.pb-c.h>

#include "lib/common/memory.h"
#include "proto/codec/arena.h"

typedef ARRAY(Fairshare__V1__RowProblem *) Remarks;

/* The remark and a copy of its message live in the arena. */
Fairshare__V1__RowProblem *remark_create(Arena *arena, int line, const char *message);

/* The notes that were made from one format string. */
typedef struct {
    const char *format;
    size_t count;
    Fairshare__V1__RowProblem *last_kept;
} NoteKind;

/* Empty when zeroed. */
typedef struct {
    Remarks kept;
    ARRAY(NoteKind) kinds;
    Arena arena; /* owns the kept notes */
} Notes;

/* `format` must be a literal, because its address identifies the kind of note. */
void notes_add(Notes *notes, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Adds "(and N more like this)" to the last kept note of each kind that had too many. */
void notes_finish(Notes *notes);

void notes_free(Notes *notes);

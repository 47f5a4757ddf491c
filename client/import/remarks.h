/* A remark is a message about one line of an input file. It is a problem, which stops the
 * import, or a note, which says what was skipped or changed.
 *
 * A reader adds problems and notes, and calls remarks_finish_notes once after the last note. Only
 * the first few notes of each kind are kept, so that a large file does not flood the terminal. */
#pragma once

#include <fairshare/v1/ledger.pb-c.h>

#include "lib/common/memory.h"
#include "proto/codec/arena.h"

typedef ARRAY(Fairshare__V1__RowProblem *) RemarkList;

/* The notes that were made from one format string. */
typedef struct {
    const char *format;
    size_t count;
    Fairshare__V1__RowProblem *last_kept;
} NoteKind;

/* All the remarks on one file. Empty when zeroed. */
typedef struct {
    RemarkList problems; /* a file that has any must not be applied */
    RemarkList notes;
    ARRAY(NoteKind) note_kinds;
    Arena arena; /* holds the remarks */
} Remarks;

void remarks_add_problem(Remarks *remarks, int line, const char *message);

/* `format` must be a literal, because its address identifies the kind of note. */
void remarks_note(Remarks *remarks, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Adds "(and N more like this)" to the last kept note of each kind that had too many. */
void remarks_finish_notes(Remarks *remarks);

/* Orders the items of a RemarkList by line number, for qsort and bsearch. */
int remarks_compare_lines(const void *a, const void *b);

void remarks_free(Remarks *remarks);

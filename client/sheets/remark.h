/* What the reader of a file has to say about its lines. */
#pragma once

#include <fairshare/v1/ledger.pb-c.h>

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

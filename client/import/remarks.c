#include "client/import/remarks.h"

#include <stdarg.h>

#include "lib/common/error.h"
#include "lib/common/units.h"

enum {
    NOTES_PER_KIND_MAX = 10
};

static Fairshare__V1__RowProblem *remark_create(Arena *arena, int line, const char *message)
{
    Fairshare__V1__RowProblem *remark = ARENA_MESSAGE(arena, row_problem);
    remark->line = line;
    remark->message = arena_copy_text(arena, message);
    return remark;
}

void remarks_add_problem(Remarks *remarks, int line, const char *message)
{
    ARRAY_PUSH(remarks->problems, remark_create(&remarks->arena, line, message));
}

static NoteKind *kind_of_note(Remarks *remarks, const char *format)
{
    size_t position = 0;
    while (position < remarks->note_kinds.count &&
           remarks->note_kinds.items[position].format != format) {
        position++;
    }
    if (position == remarks->note_kinds.count) {
        ARRAY_PUSH(remarks->note_kinds, ((NoteKind){.format = format}));
    }
    return &remarks->note_kinds.items[position];
}

void remarks_note(Remarks *remarks, int line, const char *format, ...)
{
    NoteKind *kind = kind_of_note(remarks, format);
    if (++kind->count > NOTES_PER_KIND_MAX) {
        return;
    }
    Error printable;
    va_list arguments;
    va_start(arguments, format);
    error_set_from_list(&printable, ERROR_NONE, format, arguments);
    va_end(arguments);
    kind->last_kept = remark_create(&remarks->arena, line, printable.message);
    ARRAY_PUSH(remarks->notes, kind->last_kept);
}

void remarks_finish_notes(Remarks *remarks)
{
    ARRAY_FOREACH(const NoteKind, kind, remarks->note_kinds) {
        if (kind->count > NOTES_PER_KIND_MAX) {
            Error longer;
            error_set(&longer, ERROR_NONE, "%s (and %s more like this)", kind->last_kept->message,
                      units_format_count((int64_t)(kind->count - NOTES_PER_KIND_MAX)).text);
            kind->last_kept->message = arena_copy_text(&remarks->arena, longer.message);
        }
    }
}

int remarks_compare_lines(const void *a, const void *b)
{
    const Fairshare__V1__RowProblem *const *first = a;
    const Fairshare__V1__RowProblem *const *second = b;
    return amount_compare((*first)->line, (*second)->line);
}

void remarks_free(Remarks *remarks)
{
    ARRAY_FREE(remarks->problems);
    ARRAY_FREE(remarks->notes);
    ARRAY_FREE(remarks->note_kinds);
    arena_free(&remarks->arena);
}

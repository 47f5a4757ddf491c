#include "client/import/remarks.h"

#include <stdarg.h>

#include "lib/common/error.h"
#include "lib/common/units.h"

enum {
    LIKE_NOTES_MAX = 10,
};

Fairshare__V1__RowProblem *remark_create(Arena *arena, int line, const char *message)
{
    Fairshare__V1__RowProblem *remark = ARENA_MESSAGE(arena, row_problem);
    remark->line = line;
    remark->message = arena_copy_text(arena, message);
    return remark;
}

static NoteKind *kind_of_note(Notes *notes, const char *format)
{
    size_t position = 0;
    while (position < notes->kinds.count && notes->kinds.items[position].format != format) {
        position++;
    }
    if (position == notes->kinds.count) {
        ARRAY_PUSH(notes->kinds, ((NoteKind){.format = format}));
    }
    return &notes->kinds.items[position];
}

void notes_add(Notes *notes, int line, const char *format, ...)
{
    NoteKind *kind = kind_of_note(notes, format);
    if (++kind->count > LIKE_NOTES_MAX) {
        return;
    }
    Error printable;
    va_list arguments;
    va_start(arguments, format);
    error_set_from_list(&printable, ERROR_NONE, format, arguments);
    va_end(arguments);
    kind->last_kept = remark_create(&notes->arena, line, printable.message);
    ARRAY_PUSH(notes->kept, kind->last_kept);
}

void notes_finish(Notes *notes)
{
    for (size_t i = 0; i < notes->kinds.count; i++) {
        const NoteKind *kind = &notes->kinds.items[i];
        if (kind->count > LIKE_NOTES_MAX) {
            Error longer;
            error_set(&longer, ERROR_NONE, "%s (and %s more like this)", kind->last_kept->message,
                      units_format_count((int64_t)(kind->count - LIKE_NOTES_MAX)).text);
            kind->last_kept->message = arena_copy_text(&notes->arena, longer.message);
        }
    }
}

void notes_free(Notes *notes)
{
    ARRAY_FREE(notes->kept);
    ARRAY_FREE(notes->kinds);
    arena_free(&notes->arena);
}

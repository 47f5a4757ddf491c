#include "tests/fuzz/support/require.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/codec/arena.h"
#include "proto/codec/message.h"

void require_fail(const char *file, int line, const char *condition, const char *subject)
{
    fprintf(stderr, "%s:%d: does not hold: %s\n%s\n", file, line, condition, subject);
    abort();
}

void require_message(const char *message)
{
    REQUIRE(message[0] != '\0');
    REQUIRE_OF(message, text_fault(message, strlen(message)) == NULL);
}

bool explained(bool succeeded, Error *error)
{
    if (!succeeded) {
        REQUIRE(error->code != ERROR_NONE);
        require_message(error->message);
    }
    error->code = ERROR_NONE;
    return succeeded;
}

void require_remarks(Fairshare__V1__RowProblem *const *remarks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        require_message(remarks[i]->message);
        REQUIRE_OF(remarks[i]->message, remarks[i]->line > 0);
    }
}

void require_sendable(const ProtobufCMessage *message)
{
    Arena arena = {0};
    const ProtobufCMessage *received =
        arena_unpack(&arena, message->descriptor, arena_pack(&arena, message));
    REQUIRE(received != NULL);
    Error problem;
    REQUIRE_OF(problem.message, text_check_message(received, true, &problem));
    arena_free(&arena);
}

void require_same_text(const char *a, const char *b)
{
    if (strcmp(a, b) == 0) {
        return;
    }
    size_t line = 0;
    for (size_t i = 0; a[i] == b[i]; i++) {
        line = a[i] == '\n' ? i + 1 : line;
    }
    fprintf(stderr, "< %.*s\n> %.*s\n", (int)strcspn(a + line, "\n"), a + line,
            (int)strcspn(b + line, "\n"), b + line);
    require_fail(__FILE__, __LINE__, "the two are the same", "");
}

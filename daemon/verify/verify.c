#include "daemon/verify/verify.h"

#include "daemon/verify/verification.h"
#include "lib/engine/commands/project_names.h"

const void *verify_prepare(const Engine *engine, int64_t sequence, Arena *arena)
{
    Remembered *remembered = remembered_copy(engine, sequence, arena);
    NameWarnings twins = duplicate_name_warnings(engine);
    remembered->warnings = arena_new(arena, twins.count, sizeof(*remembered->warnings));
    for (size_t i = 0; i < twins.count; i++) {
        remembered->warnings[remembered->warning_count++] =
            arena_copy_text(arena, twins.items[i].message);
    }
    ARRAY_FREE(twins);
    return remembered;
}

/* Returns whether all could be read. */
static bool run_check(Verification *verification, Check *check, const char *subject)
{
    check(verification);
    Error error;
    if (database_check(verification->database, &error)) {
        return true;
    }
    error_add_context(&error, "%s could not be checked", subject);
    verification_note(verification, "file", error.message);
    return false;
}

const ProtobufCMessage *verify_database(Database *database, const void *prepared, Arena *arena)
{
    Verification verification = {
        .database = database,
        .remembered = prepared,
        .arena = arena,
        .response = ARENA_MESSAGE(arena, verify_database_response),
    };
    verification.response->sequence = verification.remembered->sequence;
    verification.response->warnings = verification.remembered->warnings;
    verification.response->n_warnings = verification.remembered->warning_count;
    run_check(&verification, check_file, "the file");
    run_check(&verification, check_rows, "the rows");
    run_check(&verification, check_double_bills, "the runs");
    if (run_check(&verification, check_usage, "usage, closings and balances")) {
        run_check(&verification, check_closings, "the closings");
        run_check(&verification, check_balances, "the balances");
    }
    sums_free(&verification.sums);
    return &verification.response->base;
}

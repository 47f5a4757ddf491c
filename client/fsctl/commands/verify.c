#include "client/fsctl/command.h"
#include "client/output/display.h"

enum {
    PATIENCE_MS = 3600 * 1000
};

static void print_verification(const Session *session, const void *response)
{
    (void)session;
    const Fairshare__V1__VerifyDatabaseResponse *result = response;
    for (size_t i = 0; i < result->n_warnings; i++) {
        print_warning(result->warnings[i]);
    }
    for (size_t i = 0; i < result->n_differences; i++) {
        printf("%s: %s\n", result->differences[i]->place, result->differences[i]->description);
    }
    int64_t unlisted = result->difference_count - (int64_t)result->n_differences;
    if (unlisted > 0) {
        printf("and %s more\n", units_format_count(unlisted).text);
    }
    printf("%sChecked %s, up to write %s: ", result->difference_count > 0 ? "\n" : "",
           display_amount_of(result->runs, "run").text, units_format_count(result->sequence).text);
    if (result->difference_count == 0) {
        puts("no differences");
        return;
    }
    puts(display_amount_of(result->difference_count, "difference").text);
    size_t overlaps = 0;
    for (size_t i = 0; i < result->n_differences; i++) {
        overlaps += strcmp(result->differences[i]->place, "runs") == 0;
    }
    if (overlaps > 0) {
        puts("Runs that overlap were billed twice. Import their records with --replace.");
    }
    if (overlaps < result->n_differences) {
        puts("Amounts are core-seconds. Keep a backup of this state, then restore an earlier one.");
    }
}

static ExitStatus run_verify(Session *session, const Command *command, Arguments *arguments)
{
    if (!session->has_timeout) {
        fairshare_set_timeout(session->client, PATIENCE_MS);
    }
    ProtobufCMessage *response = NULL;
    ExitStatus status = session_call(session, command->request, arguments->json, &response);
    if (status == EXIT_DONE) {
        session_print(session, response, print_verification);
        const Fairshare__V1__VerifyDatabaseResponse *result = (void *)response;
        status = result->difference_count == 0 ? EXIT_DONE : EXIT_REFUSED;
    }
    fairshare_free(response);
    return status;
}

const Command verify_commands[] = {
    {
        .name = "verify",
        .summary = "Check the totals and balances against the history.",
        .details = "It also runs SQLite's own checks, and compares the daemon's memory with the "
                   "database. The exit status is 1 if anything differs.",
        .examples = "fsctl verify\n",
        .request = REQUEST(verify_database),
        .run = run_verify,
    },
    {0},
};

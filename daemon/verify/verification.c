#include "daemon/verify/verification.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    DIFFERENCES_MAX = 1000
};

/* The text goes through an Error, which makes it safe whatever a damaged row holds. */
static void add(Verification *verification, Comparison comparison, const Error *text)
{
    Fairshare__V1__VerifyDatabaseResponse *response = verification->response;
    Arena *arena = verification->arena;
    if (response->difference_count++ == 0) {
        response->differences = arena_new(arena, DIFFERENCES_MAX, sizeof(*response->differences));
    }
    if (response->n_differences < DIFFERENCES_MAX) {
        Fairshare__V1__Difference *difference = ARENA_MESSAGE(arena, difference);
        difference->place = (char *)comparison.place;
        difference->description = arena_copy_text(arena, text->message);
        difference->expected = comparison.expected;
        difference->found = comparison.found;
        response->differences[response->n_differences++] = difference;
    }
}

void verification_note(Verification *verification, const char *place, const char *description)
{
    Error text;
    error_set(&text, ERROR_NONE, "%s", description);
    add(verification, (Comparison){.place = place}, &text);
}

void verification_warn(Verification *verification, const char *description)
{
    Fairshare__V1__VerifyDatabaseResponse *response = verification->response;
    char **warnings = arena_new(verification->arena, response->n_warnings + 1, sizeof(*warnings));
    for (size_t i = 0; i < response->n_warnings; i++) {
        warnings[i] = response->warnings[i];
    }
    Error text;
    error_set(&text, ERROR_NONE, "%s", description);
    warnings[response->n_warnings++] = arena_copy_text(verification->arena, text.message);
    response->warnings = warnings;
}

void verification_compare(Verification *verification, Comparison comparison, const char *subject,
                          ...)
{
    if (comparison.found == comparison.expected || verification->database->failed) {
        return;
    }
    char words[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, subject);
    vsnprintf(words, sizeof(words), subject, arguments);
    va_end(arguments);
    Error text;
    error_set(&text, ERROR_NONE, "%s is %" PRId64 ", but %s gives %" PRId64, words,
              comparison.found, comparison.source, comparison.expected);
    add(verification, comparison, &text);
}

AccountName verification_name(const Verification *verification, int64_t domain, int64_t node)
{
    Query query =
        query_begin(verification->database,
                    "SELECT printf('%s in domain %Q', "
                    "coalesce((SELECT project || '/' || user FROM memberships WHERE id = ?2), "
                    "  (SELECT name FROM nodes WHERE id = ?2), 'the unknown node ' || ?2), "
                    "coalesce((SELECT name FROM domains WHERE id = ?1), ?1))");
    query_bind(&query, domain);
    query_bind(&query, node);
    AccountName name = {""};
    while (query_next_row(&query)) {
        snprintf(name.text, sizeof(name.text), "%s", query_text(&query));
    }
    return name;
}

const Calendar *verification_calendar(const Verification *verification, int64_t domain)
{
    const Remembered *remembered = verification->remembered;
    return domain > 0 && domain <= remembered->domain_count ? &remembered->calendars[domain - 1]
                                                            : NULL;
}

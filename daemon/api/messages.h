/* Converts between the engine's records and the messages that several handlers share. A function
 * X_of reads a message, and X_to_message makes one. jobs.h has the conversions of jobs.
 *
 * The results are allocated from the arena. They may borrow the engine's names, so pack them before
 * the engine changes. */
#pragma once

#include <fairshare/v1/common.pb-c.h>
#include <fairshare/v1/import.pb-c.h>
#include <fairshare/v1/ledger.pb-c.h>
#include <fairshare/v1/limits.pb-c.h>

#include "daemon/identity/visibility.h"
#include "lib/engine/commands/tree_import.h"
#include "lib/engine/model/partition.h"
#include "lib/engine/model/resources.h"
#include "lib/engine/model/settings.h"
#include "proto/codec/arena.h"

enum {
    IMPORTED_RUNS_MAX = 10000 /* in one request */
};

/* A field in a one-member oneof, such as OPTIONAL_FIELD(edit, max_time). */
#define OPTIONAL_FIELD(message, field)                                                             \
    ((OptionalAmount){.given = (message)->optional_##field##_case != 0, .value = (message)->field})

/* A field in which 0 means "not given". */
static inline OptionalAmount amount_unless_zero(int64_t value)
{
    return (OptionalAmount){.given = value != 0, .value = value};
}

Fairshare__V1__Resources *resources_to_message(Arena *arena, const Resources *resources);

/* The same with named resources. */
Fairshare__V1__Resources *resource_set_to_message(Arena *arena, const Resources *size,
                                                  const ResourceList *named);
Fairshare__V1__NamedAmount **resource_list_to_messages(Arena *arena, const ResourceList *list,
                                                       size_t *count);

/* Checks the named amounts of a message, adds them to `list`, and folds that into `size` with
 * resource_list_fold. Those with an amount of 0 go to `dropped` with an amount of 1, unless that is
 * NULL. The caller frees both lists even on failure. */
typedef struct {
    bool allows_alternatives;
    ResourceList *list;
    ResourceList *dropped;
    OptionalAmount *size; /* RESOURCE_COUNT amounts */
} NamedAmountsTarget;
bool named_amounts_of(Fairshare__V1__NamedAmount *const *messages, size_t count,
                      NamedAmountsTarget target, Error *error);

/* `message` may be NULL, which gives none of anything. */
Resources resources_of(const Fairshare__V1__Resources *message);

/* `edit` may be NULL, which changes nothing. */
void resources_edit_of(const Fairshare__V1__ResourcesEdit *edit,
                       OptionalAmount amounts[RESOURCE_COUNT]);

/* The same with the named resources, for a node or a pool. The caller frees both lists even on
 * failure. */
bool capacity_edit_of(const Fairshare__V1__ResourcesEdit *edit,
                      OptionalAmount amounts[RESOURCE_COUNT], ResourceList *named,
                      ResourceList *dropped, Error *error);

/* The texts with commas between them. */
const char *texts_join(Arena *arena, char *const *texts, size_t count);

char *fraction_to_text(Arena *arena, Fraction fraction);

Fairshare__V1__Error *error_to_message(Arena *arena, const Error *error);
Fairshare__V1__RowProblem **problems_to_messages(Arena *arena, const RowProblems *problems,
                                                 size_t *count);

const SettingEdit *setting_edits_of(Arena *arena, Fairshare__V1__Setting *const *settings,
                                    size_t count);

Fairshare__V1__Setting **overrides_to_messages(Arena *arena, const Overrides *overrides,
                                               size_t *count);

/* The page size that a request asks for: 1,000 for 0, and at most 10,000. */
bool page_size_of(int32_t requested, size_t *page_size, Error *error);

/* Reads a page token that is a number. An empty token leaves `*start` as it is. */
bool page_start_of(const char *token, int64_t *start, Error *error);

Fairshare__V1__Booking *booking_to_message(Arena *arena, const Booking *booking,
                                           const Visibility *visibility);

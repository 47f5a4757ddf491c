/* Awards and closings on a test site, in the year that begins on 1 July 2026.
 *
 * Amounts are core-seconds, and all is in the domain of the site's partition. */
#pragma once

#include "lib/engine/commands/allocations.h"
#include "lib/engine/commands/jeopardy.h"
#include "lib/engine/ledger/ledger.h"
#include "tests/unit/support/jobs.h"

#define DAY SECONDS_PER_DAY
#define SIGNATURE ((Signature){"operator", "as agreed"})

enum {
    YEAR = 2026
};

/* In UTC. Month 13 is the next year's first, and month 0 the last year's last. */
int64_t month_start(int month);

/* 100 cores and no projects, at the year's first second. */
TestSite *site_create_in_year(void);

Account *account_of(const TestSite *site, const char *path);

/* Adds a top project with the user "ann" and an award, dated now. */
void add_awarded(TestSite *site, const char *project, int64_t amount);

/* The request of an entry dated `time`, to be adjusted and then entered. */
EntryRequest entry_request(const TestSite *site, int64_t time, EntryKind kind, const char *project,
                           int64_t amount);
bool try_request(TestSite *site, EntryRequest request);
bool try_enter(TestSite *site, EntryKind kind, const char *project, int64_t amount);
void enter(TestSite *site, EntryKind kind, const char *project, int64_t amount);
void enter_dated(TestSite *site, int64_t time, EntryKind kind, const char *project, int64_t amount);
bool try_transfer(TestSite *site, const char *from, const char *to, int64_t amount);
bool try_reverse(TestSite *site, int64_t id);

/* For the project's first open month, unless `month` is a month's number. */
bool try_waive(TestSite *site, const char *project, int month, bool revokes);

/* Gives back `amount` of what an ended job used within `window`. */
void refund_job(TestSite *site, const char *id, int64_t amount, Span window);

Balance balance_now(const TestSite *site, const char *project);

/* Closes the months that are due in the partition's domain, even if its cluster is silent. The
 * caller frees the result. */
Closings close_due(TestSite *site, JeopardyRun run);

/* The closings that are due, joined by "; ". Each is such as "a=1100P b=900 pool=100 carried=100":
 * the balances after it, marked Penalized, Rewarded, Waived, Small or eXpired. The text lasts until
 * the next closing or plan. */
const char *run_closings(TestSite *site, JeopardyRun run);

/* Advances to the end of the month if need be, and closes up to it. Returns that closing's text. */
const char *close_month(TestSite *site, int month);

#define ASSERT_CLOSES(site, month, expected) ck_assert_str_eq(close_month(site, month), expected)
#define ASSERT_BALANCE(site, project, expected)                                                    \
    ck_assert_int_eq(balance_now(site, project).balance, expected)

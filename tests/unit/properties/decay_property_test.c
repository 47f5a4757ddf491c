/* Decayed usage stays within one part in 10^9 of a sum over every second that was run. */
#include <inttypes.h>
#include <math.h>

#include "lib/engine/commands/allocations.h"
#include "lib/engine/commands/charges.h"
#include "lib/engine/commands/events.h"
#include "lib/engine/ledger/ledger_private.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/allocations.h"
#include "tests/unit/support/random.h"
#include "tests/unit/support/snapshot.h"

enum {
    SECONDS = 8000, /* more than a history can take */
    ROUNDS = 20,
    LIMIT = 50,
    LATENESS_MAX = 30,
};

typedef struct {
    TestSite *site;
    Random random;
    int seed;
    int64_t origin; /* the time of used[0] */
    int64_t half_life;
    int64_t reset_time;
    int64_t used[SECONDS];
    long double carried; /* what there was when the half-life last changed */
    int64_t carried_time;
    int64_t running_charge;
    long double largest_taken_back; /* decayed to its time */
    int64_t taken_back_time;
} History;

static int64_t roll(History *history, int64_t low, int64_t high)
{
    return random_between(&history->random, low, high);
}

static int64_t now_of(const History *history)
{
    return engine_now(history->site->engine);
}

static long double decay(const History *history, long double amount, int64_t time)
{
    double age = (double)(now_of(history) - time);
    return history->half_life > 0 ? amount * exp2(-age / (double)history->half_life) : amount;
}

static long double settled(const History *history)
{
    long double sum = decay(history, history->carried, history->carried_time);
    for (int64_t time = history->origin; time <= now_of(history); time++) {
        int64_t used = history->used[time - history->origin];
        sum += used != 0 ? decay(history, used, time) : 0;
    }
    return sum;
}

/* The sum has 106 bits, so what was far smaller than an amount that came and went is forgotten. */
static void note_taking_back(History *history, int64_t amount)
{
    history->largest_taken_back =
        fmaxl(decay(history, history->largest_taken_back, history->taken_back_time), amount);
    history->taken_back_time = now_of(history);
}

static void check(const History *history)
{
    long double expected = settled(history) + history->running_charge;
    long double forgotten =
        1e-30L * decay(history, history->largest_taken_back, history->taken_back_time);
    const char *const paths[] = {"red", "red/ann"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        double actual = standing_of(history->site, paths[i]).decayed_usage;
        if (!(fabsl(actual - expected) <= 1e-9L * expected + forgotten + 1e-290L)) {
            ck_abort_msg("seed %d, half-life %" PRId64 ", second %" PRId64 ": %.12g, not %.12Lg",
                         history->seed, history->half_life, now_of(history) - history->origin,
                         actual, expected);
        }
    }
}

static void forget(History *history)
{
    memset(history->used, 0, sizeof(history->used));
    history->carried = 0;
}

static void wait_until(History *history, int64_t time)
{
    int64_t new_year = month_start(13);
    if (now_of(history) < new_year && time >= new_year) {
        forget(history);
        history->reset_time = new_year;
    }
    advance_to(history->site, amount_max(time, now_of(history)));
}

static void idle(History *history)
{
    wait_until(history, now_of(history) + roll(history, 1, 100));
}

static void use(History *history, Span span, int64_t per_second)
{
    for (int64_t time = span.from; time < span.until; time++) {
        history->used[time - history->origin] += per_second;
    }
}

static void charge(History *history)
{
    TestSite *site = history->site;
    int64_t time = now_of(history) - roll(history, 0, LATENESS_MAX);
    int64_t amount = roll(history, 1, 1000000);
    int64_t counted = time >= history->reset_time ? amount : 0;
    add_usage_dated(site, time, "red/ann", amount);
    use(history, (Span){time, time + 1}, counted);
    if (random_one_in(&history->random, 2)) {
        check(history);
        note_taking_back(history, amount);
        idle(history);
        Lineage lineage = lineage_of(node_of(site, "red/ann"), site->partition->domain);
        manual_charge_reverse(site->engine, 1,
                              (ManualCharge){.lineage = lineage, .amount = amount, .time = time});
        use(history, (Span){time, time + 1}, time >= history->reset_time ? -amount : 0);
    }
}

typedef struct {
    ShortText id;
    int64_t width;
    Span before; /* its suspension */
    Span after;
} Stint;

static bool counts(const History *history, const Stint *stint)
{
    return stint->after.until > history->reset_time;
}

static void use_stint(History *history, const Stint *stint, int64_t sign)
{
    use(history, stint->before, counts(history, stint) ? sign * stint->width : 0);
    use(history, stint->after, counts(history, stint) ? sign * stint->width : 0);
}

/* Any part of what was run up to some second, from the latest second backward. */
static void refund(History *history, const Stint *stint)
{
    Span window = {0, stint->after.until};
    window.until = random_one_in(&history->random, 2)
                       ? roll(history, stint->before.from + 1, window.until)
                       : window.until;
    int64_t most = run_usage_within(job_of(history->site, stint->id.text)->run, window);
    int64_t left = random_one_in(&history->random, 3) ? most : roll(history, 1, most);
    refund_job(history->site, stint->id.text, left, window);
    note_taking_back(history, stint->width * LIMIT);
    for (int64_t time = window.until - 1; left > 0 && counts(history, stint); time--) {
        if (time < stint->before.until || time >= stint->after.from) {
            use(history, (Span){time, time + 1}, -amount_min(left, stint->width));
            left -= stint->width;
        }
    }
}

static Stint begin_stint(History *history)
{
    TestSite *site = history->site;
    Stint stint = {.id = units_format("j%" PRId64, engine_site(site->engine)->last_serial),
                   .width = roll(history, 1, 1000)};
    stint.before.from = now_of(history) - roll(history, 0, LATENESS_MAX);
    stint.before.until = now_of(history) + roll(history, 1, 60);
    stint.after.from = stint.before.until + roll(history, 0, 20);
    submit(site, stint.id.text, "red/ann", stint.width, LIMIT);
    report_dated(site, stint.before.from, EVENT_START, stint.id.text);
    history->running_charge = stint.width * LIMIT;
    wait_until(history, stint.after.from);
    report_dated(site, stint.before.until, EVENT_SUSPEND, stint.id.text);
    check(history);
    report(site, EVENT_RESUME, stint.id.text);
    idle(history);
    check(history);
    history->running_charge = 0;
    return stint;
}

/* Its end is reported late, or ahead of time. */
static void run_job(History *history)
{
    Stint stint = begin_stint(history);
    int64_t now = now_of(history);
    int64_t latest = now < month_start(13) ? amount_min(now + 20, month_start(13)) : now + 20;
    stint.after.until = roll(history, stint.after.from, latest);
    report_dated(history->site, stint.after.until, EVENT_FINISH, stint.id.text);
    use_stint(history, &stint, 1);
    wait_until(history, stint.after.until);
    if (random_one_in(&history->random, 2)) {
        check(history);
        refund(history, &stint);
    }
}

static void lose_job(History *history)
{
    TestSite *site = history->site;
    Stint stint = begin_stint(history);
    report(site, EVENT_RESUME, stint.id.text); /* the last that is heard of it */
    stint.after.until = now_of(history);
    JobList lost = {0};
    int64_t sync_id = sync_begin(site->engine, site->partition->cluster);
    ASSERT_DONE(site,
                sync_end(site->engine, site->partition->cluster, sync_id, &lost, &site->error));
    ARRAY_FREE(lost);
    site_commit(site);
    use_stint(history, &stint, 1);
    check(history);
    idle(history);
    use_stint(history, &stint, -1);
    note_taking_back(history, stint.width * LIMIT);
    stint.after.until = roll(history, stint.after.from, now_of(history));
    report_dated(site, stint.after.until, EVENT_FINISH, stint.id.text);
    use_stint(history, &stint, 1);
}

static void reset(History *history)
{
    allocations_reset_values(history->site->engine, history->site->partition->domain, NULL);
    forget(history);
    history->reset_time = now_of(history);
}

static void change_half_life(History *history)
{
    static const int64_t half_lives[] = {0, 1, 3, 60, 7 * DAY, 36500 * DAY};
    long double so_far = settled(history);
    forget(history);
    history->carried = so_far;
    history->carried_time = now_of(history);
    note_taking_back(history, 0);
    history->half_life = RANDOM_ITEM(&history->random, half_lives);
    set_setting(history->site, "usage.half_life",
                units_format("%" PRId64, history->half_life).text);
}

START_TEST(usage_follows_the_formula_and_reading_changes_nothing)
{
    static void (*const happenings[])(History *) = {idle,    charge,          charge,   run_job,
                                                    run_job, run_job,         lose_job, lose_job,
                                                    reset,   change_half_life};
    History *history = memory_new(1, sizeof(*history));
    history->site = site_create(1000);
    history->seed = _i;
    history->random.state = (uint64_t)_i;
    history->origin = month_start(13) - roll(history, 200, 2000);
    advance_to(history->site, history->origin + LATENESS_MAX);
    enter(history->site, ENTRY_AWARD, "red", 1000);
    change_half_life(history);
    for (int round = 0; round < ROUNDS; round++) {
        RANDOM_ITEM(&history->random, happenings)(history);
        site_commit(history->site);
        check(history);
    }
    char *before = snapshot_take(history->site->engine);
    check(history);
    char *after = snapshot_take(history->site->engine);
    ck_assert(strcmp(before, after) == 0);
    free(before);
    free(after);
    site_free(history->site);
    free(history);
}

Suite *decay_property_suite(void)
{
    Suite *suite = suite_create("decay_property");
    suite_add_seeded(suite, usage_follows_the_formula_and_reading_changes_nothing, 40);
    return suite;
}

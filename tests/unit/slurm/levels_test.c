/* The levels by which the bridge steers Slurm. */
#include "client/bridges/slurm/levels.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/random.h"

enum {
    DEPTH = 400,
    TOP = 20000,
};

/* Returns how many changed. */
static size_t assign(int64_t *levels, size_t count, int64_t top)
{
    int64_t before[DEPTH];
    memcpy(before, levels, count * sizeof(*levels));
    levels_assign(levels, count, top, DEPTH);
    size_t changed = 0;
    bool is_falling = true;
    for (size_t i = 0; i < count; i++) {
        changed += levels[i] != before[i];
        is_falling &= levels[i] >= 1 && levels[i] <= (i > 0 ? levels[i - 1] - 1 : top);
    }
    ck_assert(is_falling);
    return changed;
}

START_TEST(any_levels_come_to_fall_and_then_stay)
{
    Random random = {(uint64_t)_i};
    for (int round = 0; round < 200; round++) {
        int64_t top = random_between(&random, 1, random_one_in(&random, 2) ? 12 : 2000);
        size_t count = random_index(&random, levels_capacity(top, DEPTH) + 1);
        int64_t levels[DEPTH];
        for (size_t i = 0; i < count; i++) {
            levels[i] = random_one_in(&random, 2) ? 0 : random_between(&random, 1, top + 2);
        }
        assign(levels, count, top);
        ck_assert_uint_eq(assign(levels, count, top), 0);
    }
}
END_TEST

START_TEST(moving_one_job_to_either_end_changes_one_level)
{
    int64_t levels[DEPTH] = {0};
    ck_assert_uint_eq(assign(levels, DEPTH, TOP), DEPTH);
    int64_t moved = levels[200];
    memmove(levels + 1, levels, 200 * sizeof(*levels));
    levels[0] = moved;
    ck_assert_uint_eq(assign(levels, DEPTH, TOP), 1);

    moved = levels[0];
    memmove(levels, levels + 1, (DEPTH - 1) * sizeof(*levels));
    levels[DEPTH - 1] = moved;
    ck_assert_uint_eq(assign(levels, DEPTH, TOP), 1);
}
END_TEST

START_TEST(a_queue_that_flows_through_the_range_many_times_stays_cheap)
{
    int64_t levels[DEPTH] = {0};
    assign(levels, DEPTH, TOP);
    size_t changed = 0;
    for (int started = 0; started < 5000; started++) {
        memmove(levels, levels + 1, (DEPTH - 1) * sizeof(*levels));
        levels[DEPTH - 1] = 0;
        changed += assign(levels, DEPTH, TOP);
    }
    ck_assert_uint_lt(changed, 15000);
}
END_TEST

Suite *levels_suite(void)
{
    const TTest *tests[] = {
        moving_one_job_to_either_end_changes_one_level,
        a_queue_that_flows_through_the_range_many_times_stays_cheap,
    };
    Suite *suite = suite_of("levels", tests, COUNT_OF(tests));
    suite_add_seeded(suite, any_levels_come_to_fall_and_then_stay, 10);
    return suite;
}

#include "lib/common/units.h"
#include "lib/engine/model/job.h"
#include "tests/unit/suites.h"

enum {
    JOBS = 3000
};

static Job *find(const JobTable *table, int number)
{
    return job_table_find(table, units_format("%d", number).text);
}

static void add(JobTable *table, int number)
{
    Job *job = job_create(units_format("%d", number).text);
    job->serial = number;
    job_table_add(table, job);
}

START_TEST(jobs_are_found_and_keep_their_order_as_it_grows)
{
    JobTable table = {0};
    ck_assert_ptr_null(find(&table, 0));
    for (int number = 0; number < JOBS; number++) {
        add(&table, number);
        if (number % 3 == 2) {
            Job *job = find(&table, number - 1);
            job_table_remove(&table, job);
            job_free(job);
        }
    }
    const Job *expected = table.first;
    for (int number = 0; number < JOBS; number++) {
        const Job *found = find(&table, number);
        ck_assert_ptr_eq(found, number % 3 == 1 ? NULL : expected);
        if (found != NULL) {
            ck_assert_int_eq(found->serial, number);
            expected = found->next;
        }
    }
    ck_assert_ptr_null(expected);
    job_table_free(&table);
}

Suite *job_table_suite(void)
{
    const TTest *tests[] = {jobs_are_found_and_keep_their_order_as_it_grows};
    return suite_of("job_table", tests, COUNT_OF(tests));
}

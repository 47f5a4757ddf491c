#include "tests/unit/suites.h"

#include <limits.h>
#include <stdio.h>

#include "lib/common/units.h"

enum {
    TIMEOUT_SECONDS = 60
};

static TCase *add_case(Suite *suite, const TTest *test)
{
    TCase *test_case = tcase_create(test->name);
    tcase_set_timeout(test_case, TIMEOUT_SECONDS);
    suite_add_tcase(suite, test_case);
    return test_case;
}

Suite *suite_of(const char *name, const TTest *const *tests, size_t count)
{
    Suite *suite = suite_create(name);
    for (size_t i = 0; i < count; i++) {
        tcase_add_test(add_case(suite, tests[i]), tests[i]);
    }
    return suite;
}

void suite_add_seeded(Suite *suite, const TTest *test, int seeds)
{
    const char *text = getenv("FAIRSHARED_TEST_SEEDS");
    int64_t wanted = 0;
    Error error;
    if (text_is_given(text) && !units_parse_count(text, &wanted, &error)) {
        fprintf(stderr, "FAIRSHARED_TEST_SEEDS: %s\n", error.message);
        exit(EXIT_FAILURE);
    }
    int count = (int)amount_min(amount_max(seeds, wanted), INT_MAX);
    tcase_add_loop_test(add_case(suite, test), test, 0, count);
}

/* Start forecasts. */
#include "lib/forecast/start_forecast.h"

#include "tests/unit/suites.h"
#include "tests/unit/support/jobs.h"

START_TEST(without_history_jobs_follow_each_other_at_their_limits)
{
    Site *site = site_create(8);
    launch(site, "running", "red/ann", 8, HOUR);
    submit(site, "next", "blue/bob", 8, HOUR);
    int64_t serial = job_of(site, "next")->serial;
    StartForecasts forecasts = start_forecasts_make(site->engine, NULL);
    ck_assert_int_eq(start_forecasts_find(&forecasts, serial)->expected, HOUR);
    ARRAY_FREE(forecasts.jobs);
    site_free(site);
}

Suite *start_forecast_suite(void)
{
    const TTest *tests[] = {without_history_jobs_follow_each_other_at_their_limits};
    return suite_of("start_forecast", tests, COUNT_OF(tests));
}

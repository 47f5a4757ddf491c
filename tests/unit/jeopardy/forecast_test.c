/* A forecast says exactly what it takes. */
#include "lib/engine/analysis/closing_forecast.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/allocations.h"

static ProjectForecast first_forecast(const TestSite *site)
{
    ProjectForecasts forecasts = forecast_closing(site->engine, site->partition->domain);
    ck_assert_uint_gt(forecasts.count, 0);
    ProjectForecast first = forecasts.items[0];
    ARRAY_FREE(forecasts);
    return first;
}

/* Ten days into the month, with earlier months still open. "a" and "b" are alike. */
static TestSite *site_in_month(int month)
{
    TestSite *site = site_create_in_year();
    add_awarded(site, "a", 12007);
    add_awarded(site, "b", 12007);
    advance_to(site, month_start(month) + 10 * DAY);
    add_usage(site, "a/ann", 100);
    add_usage(site, "b/ann", 100);
    return site;
}

/* "a" runs the amount, and "b" one core-second less. */
static void assert_decides(TestSite *site, int64_t amount, ClosingOutcome with,
                           ClosingOutcome without)
{
    add_usage(site, "a/ann", amount);
    add_usage(site, "b/ann", amount - 1);
    Domain *domain = site->partition->domain;
    Month month = calendar_month(&domain->calendar, engine_now(site->engine));
    advance_to(site, calendar_month_span(&domain->calendar, month).until);
    Closings closings = close_due(site, (JeopardyRun){0});
    const Closing *last = &closings.items[closings.count - 1];
    ck_assert_int_eq(last->projects.items[0].outcome, with);
    ck_assert_int_eq(last->projects.items[1].outcome, without);
    closings_free(&closings);
    site_free(site);
}

START_TEST(running_what_it_says_just_avoids_the_penalty)
{
    for (int month = 3; month <= 11; month++) {
        TestSite *site = site_in_month(month);
        assert_decides(site, first_forecast(site).to_avoid_penalty, CLOSING_UNCHANGED,
                       CLOSING_PENALIZED);
    }
}

START_TEST(running_what_it_says_just_earns_the_reward)
{
    for (int month = 1; month <= 11; month++) {
        TestSite *site = site_in_month(month);
        assert_decides(site, first_forecast(site).to_earn_reward, CLOSING_REWARDED,
                       CLOSING_UNCHANGED);
    }
}

START_TEST(reward_takes_getting_below_the_ceiling_too)
{
    TestSite *site = site_create_in_year();
    add_awarded(site, "a", 1200);
    add_awarded(site, "b", 1200);
    for (int month = 3; month <= 5; month++) {
        ASSERT_DONE(site, try_waive(site, "a", month, false) && try_waive(site, "b", month, false));
    }
    advance_to(site, month_start(6));
    ck_assert_int_eq(first_forecast(site).to_earn_reward, 400);
    assert_decides(site, 400, CLOSING_REWARDED, CLOSING_PENALIZED);
}

START_TEST(expected_loss_follows_the_present_pace)
{
    TestSite *site = site_create_in_year();
    add_awarded(site, "a", 1200 * DAY);
    advance_to(site, month_start(3));
    launch(site, "job", "a/ann", 2, 60 * DAY);
    advance_to(site, month_start(3) + 10 * DAY);
    ProjectForecast forecast = first_forecast(site);
    ck_assert_int_eq(forecast.usage, 20 * DAY);
    ck_assert_int_eq(forecast.balance, 1180 * DAY);
    ck_assert_int_eq(forecast.to_avoid_penalty, 80 * DAY);
    ck_assert_int_eq(forecast.expected_usage, 60 * DAY);
    ck_assert_int_eq(forecast.expected_outcome, CLOSING_PENALIZED);
    ck_assert_int_eq(forecast.expected_change, -40 * DAY);
    site_free(site);
}

START_TEST(in_month_12_the_whole_balance_is_at_stake)
{
    TestSite *site = site_in_month(12);
    ProjectForecast forecast = first_forecast(site);
    ck_assert_int_eq(forecast.to_avoid_penalty, 12007 * 3 / 12 - 100);
    ck_assert_int_eq(forecast.to_earn_reward, CLOSING_NO_BOUND);
    assert_decides(site, forecast.to_avoid_penalty, CLOSING_UNCHANGED, CLOSING_EXPIRED);
}

START_TEST(year_without_awards_has_no_forecast)
{
    TestSite *site = site_in_month(13);
    ck_assert_uint_eq(forecast_closing(site->engine, site->partition->domain).count, 0);
    site_free(site);
}

Suite *forecast_suite(void)
{
    const TTest *tests[] = {
        running_what_it_says_just_avoids_the_penalty, running_what_it_says_just_earns_the_reward,
        reward_takes_getting_below_the_ceiling_too,   expected_loss_follows_the_present_pace,
        in_month_12_the_whole_balance_is_at_stake,    year_without_awards_has_no_forecast,
    };
    return suite_of("forecast", tests, COUNT_OF(tests));
}

/* Where reported starts and bookings go. */
#include "lib/engine/plan/placing.h"

#include "lib/engine/plan/node_fit.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/nodes.h"

#define ASSERT_RUNS_ON(site, id, expected)                                                         \
    ck_assert_str_eq(placement_text(site, job_of(site, id)->run->placement), expected)

static TestSite *create_site(void)
{
    TestSite *site = site_create_on_nodes();
    set_setting(site, "order.policy", "fifo");
    add_nodes(site, "g1", "cores=4,gpu:a100=1,gpu:v100=2", NULL);
    add_nodes(site, "c[1-2]", "cores=4", NULL);
    return site;
}

/* Without `nodes`, the start names none. */
static void launch_on(TestSite *site, const char *id, const char *resources, const char *nodes)
{
    submit_asking(site, id, "red/ann", resources, 100);
    start_on(site, id, nodes);
}

START_TEST(a_start_leaves_room_for_the_jobs_that_the_plan_starts_before_it)
{
    TestSite *site = create_site();
    submit_asking(site, "first", "red/ann", "cores=3", 100);
    launch_on(site, "second", "cores=2,nodes=1", NULL);
    ASSERT_RUNS_ON(site, "second", "c2 cores=2");
    site_free(site);
}

START_TEST(a_start_far_down_the_offers_takes_the_first_nodes_with_room)
{
    TestSite *site = site_create_on_nodes();
    add_nodes(site, "c[1-300]", "cores=1", NULL);
    for (int i = 1; i <= 300; i++) {
        submit_asking(site, units_format("j%d", i).text, "red/ann", "cores=1", 100);
    }
    start_on(site, "j200", NULL);
    ASSERT_RUNS_ON(site, "j200", "c200 cores=1");
    start_on(site, "j300", NULL);
    ASSERT_RUNS_ON(site, "j300", "c1 cores=1");
    site_free(site);
}

START_TEST(a_start_in_a_pool_takes_the_types_that_the_plan_gave_it)
{
    TestSite *site = site_create(8);
    set_cluster_resources(site, "license:ansys=1,license:matlab=1");
    set_setting(site, "order.policy", "fifo");
    submit_asking(site, "first", "red/ann", "cores=1,license:ansys", 100);
    launch_on(site, "second", "cores=1,license", NULL);
    ASSERT_RUNS_ON(site, "second", "license:matlab=1");
    site_free(site);
}

START_TEST(a_start_that_no_plan_offers_goes_where_it_fits_or_else_overfills)
{
    TestSite *site = create_site();
    launch_on(site, "a", "cores=3", "c1");
    submit_asking(site, "held", "red/ann", "cores=2,nodes=1", 100);
    report(site, EVENT_HOLD, "held");
    start_on(site, "held", NULL);
    ASSERT_RUNS_ON(site, "held", "c2 cores=2");
    launch_on(site, "over", "cores=9", NULL);
    ASSERT_RUNS_ON(site, "over", "g1 cores=4;c1 cores=3;c2 cores=2");
    launch_on(site, "huge", "cores=15", NULL);
    ASSERT_RUNS_ON(site, "huge", "c[1-2],g1 cores=5");
    site_free(site);
}

START_TEST(a_start_is_recorded_even_if_no_node_is_eligible)
{
    TestSite *site = create_site();
    set_node_state(site, "g1", NODE_DOWN);
    launch_on(site, "a", "cores=1,gpu:v100=1", NULL);
    ASSERT_RUNS_ON(site, "a", "g1 cores=1,gpu=1,gpu:v100=1");
    JobEvent event = submission(site, "b", "red/ann", 1, 100);
    event.edit.features = "quantum";
    apply_event(site, event);
    start_on(site, "b", NULL);
    ASSERT_RUNS_ON(site, "b", "c1 cores=1");
    site_free(site);
}

/* For the pending job "a". The text lasts until the next call. */
static const char *placed_as_past(TestSite *site)
{
    Placeable placeable = placeable_of_job(job_of(site, "a"));
    placeable.is_past = true;
    Placement *placement = placing_on_nodes(engine_site(site->engine), &placeable, &(NodeList){0});
    const char *text = placement_text(site, placement);
    placement_free(placement);
    return text;
}

START_TEST(a_past_run_takes_the_first_eligible_nodes_that_are_up)
{
    TestSite *site = create_site();
    add_nodes(site, "d1", "cores=4", "other");
    add_nodes(site, "c[3-4]", "cores=4", NULL);
    add_nodes(site, "tiny", "cores=1", NULL);
    launch_on(site, "busy", "cores=4", "c1");
    JobEvent event = submission(site, "a", "red/ann", 8, 100);
    event.edit.excluded_nodes = "c2";
    ck_assert(try_asking(site, event, "cores=8,nodes=2"));
    ck_assert_str_eq(placed_as_past(site), "c1,d1 cores=4");
    set_node_state(site, "c1,d1", NODE_DRAINING);
    ck_assert_str_eq(placed_as_past(site), "c[3-4] cores=4");
    set_node_state(site, "c1", NODE_UP);
    ck_assert_str_eq(placed_as_past(site), "c[1,3] cores=4");
    site_free(site);
}

START_TEST(a_run_that_no_plan_places_looks_at_about_as_many_nodes_as_it_takes)
{
    TestSite *site = site_create_on_nodes();
    add_nodes(site, "small[1-300]", "cores=2", NULL);
    add_nodes(site, "c[1-300]", "cores=4", NULL);
    add_nodes(site, "big[1-300]", "cores=8", NULL);
    set_node_state(site, "c[1-100]", NODE_DOWN);
    launch_on(site, "first", "cores=796", "c[101-299]");
    launch_on(site, "second", "cores=2400", "big[1-300]");
    submit_asking(site, "a", "red/ann", "cores=8,nodes=2", 100);
    const Site *model = engine_site(site->engine);
    for (size_t counts_runs = 0; counts_runs < 2; counts_runs++) {
        NodeList nodes = node_fit_candidates(model->node_fit, model, job_request(job_of(site, "a")),
                                             counts_runs);
        ck_assert_uint_eq(nodes.count, 4 + counts_runs);
        ARRAY_FREE(nodes);
    }
    ck_assert_str_eq(placed_as_past(site), "c[101-102] cores=4");
    start_on(site, "a", NULL);
    ASSERT_RUNS_ON(site, "a", "c[101,300] cores=4");
    site_free(site);
}

START_TEST(a_start_with_a_node_list_overfills_those_of_its_nodes_that_are_up)
{
    TestSite *site = create_site();
    set_node_state(site, "c2", NODE_DOWN);
    JobEvent event = submission(site, "a", "red/ann", 6, 100);
    event.edit.nodes = "c2,g1";
    apply_event(site, event);
    start_on(site, "a", NULL);
    ASSERT_RUNS_ON(site, "a", "g1 cores=6");
    site_free(site);
}

START_TEST(each_named_node_gets_a_part_of_the_job)
{
    TestSite *site = create_site();
    launch_on(site, "filled", "cores=6", "c[1-2],g1");
    ASSERT_RUNS_ON(site, "filled", "c2,g1 cores=1;c1 cores=4");
    launch_on(site, "fewer", "cores=5,nodes=3", "c[1-2]");
    ASSERT_RUNS_ON(site, "fewer", "c[1-2] cores=3");
    launch_on(site, "more", "cores=1", "c[1-2]");
    ASSERT_RUNS_ON(site, "more", "c[1-2] cores=1");
    site_free(site);
}

START_TEST(a_start_takes_the_free_types_first)
{
    TestSite *site = create_site();
    launch_on(site, "a", "cores=1,gpu=1", "g1");
    launch_on(site, "b", "cores=1,gpu=1", "g1");
    launch_on(site, "c", "cores=1,gpu:v100=2", "g1");
    ASSERT_RUNS_ON(site, "a", "g1 cores=1,gpu=1,gpu:a100=1");
    ASSERT_RUNS_ON(site, "b", "g1 cores=1,gpu=1,gpu:v100=1");
    ASSERT_RUNS_ON(site, "c", "g1 cores=1,gpu=2,gpu:v100=2");
    site_free(site);
}

START_TEST(stated_amounts_get_their_types_and_licenses)
{
    TestSite *site = create_site();
    set_cluster_resources(site, "license:matlab=2");
    submit_asking(site, "a", "red/ann", "cores=2,gpu:v100=2,license:matlab", 100);
    Placement *stated =
        placement_parse(&site->partition->cluster->nodes, "g1 cores=3,gpu=2", &site->error);
    apply_event(site, (JobEvent){EVENT_START, .id = "a", .placement = stated});
    placement_free(stated);
    ASSERT_RUNS_ON(site, "a", "g1 cores=3,gpu=2,gpu:v100=2;license:matlab=1");
    site_free(site);
}

/* Returns the booking's placement, or NULL if it is refused. */
static const char *book(TestSite *site, const char *project, Span span, const char *resources)
{
    OptionalAmount size[RESOURCE_COUNT] = {0};
    Requirements requirements = {.resources = resources_from(resources, size)};
    Booking booking = {.partition = site->partition, .span = span, .author = "", .reason = ""};
    booking.project = project != NULL ? node_of(site, project) : NULL;
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        booking.size.of[i] = size[i].value;
    }
    int64_t id = booking_add_with(site->engine, booking, &requirements, &site->error);
    resource_list_free(&requirements.resources);
    const Bookings *bookings = &site->partition->bookings;
    return id != 0 ? placement_text(site, bookings->items[bookings->count - 1].placement) : NULL;
}

START_TEST(a_booking_avoids_running_jobs_if_it_can)
{
    TestSite *site = create_site();
    launch_on(site, "a", "cores=1", "c1");
    ck_assert_pstr_eq(book(site, "blue", (Span){100, 200}, "nodes=1"), "c1 cores=4");
    ck_assert_pstr_eq(book(site, "blue", (Span){10, 20}, "nodes=1"), "c2 cores=4");
    ck_assert_pstr_eq(book(site, "blue", (Span){20, 30}, "cores=12"), "c[1-2],g1 cores=4");
    site_free(site);
}

START_TEST(only_downtime_may_overlap_other_bookings)
{
    TestSite *site = create_site();
    Span span = {10, 20};
    ck_assert_pstr_eq(book(site, "red", span, "cores=1,gpu=2"),
                      "g1 cores=1,gpu=2,gpu:a100=1,gpu:v100=1");
    ck_assert_pstr_eq(book(site, "blue", span, "cores=9"), "g1 cores=1;c[1-2] cores=4");
    ASSERT_REFUSED(site, book(site, "blue", span, "cores=1,gpu:a100=1"), ERROR_FAILED_PRECONDITION);
    ASSERT_CONTAINS(site->error.message, "beside the other bookings");
    ck_assert_pstr_eq(book(site, NULL, span, "nodes=2"), "c[1-2] cores=4");
    site_free(site);
}

Suite *placing_suite(void)
{
    const TTest *tests[] = {
        a_start_leaves_room_for_the_jobs_that_the_plan_starts_before_it,
        a_start_far_down_the_offers_takes_the_first_nodes_with_room,
        a_start_in_a_pool_takes_the_types_that_the_plan_gave_it,
        a_start_that_no_plan_offers_goes_where_it_fits_or_else_overfills,
        a_start_is_recorded_even_if_no_node_is_eligible,
        a_past_run_takes_the_first_eligible_nodes_that_are_up,
        a_run_that_no_plan_places_looks_at_about_as_many_nodes_as_it_takes,
        a_start_with_a_node_list_overfills_those_of_its_nodes_that_are_up,
        each_named_node_gets_a_part_of_the_job,
        a_start_takes_the_free_types_first,
        stated_amounts_get_their_types_and_licenses,
        a_booking_avoids_running_jobs_if_it_can,
        only_downtime_may_overlap_other_bookings,
    };
    return suite_of("placing", tests, COUNT_OF(tests));
}

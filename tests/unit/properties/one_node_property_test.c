/* A partition of one node schedules like a pool of the same size. */
#include <inttypes.h>

#include "tests/unit/suites.h"
#include "tests/unit/support/nodes.h"
#include "tests/unit/support/random.h"

#define CAPACITY "cores=16,memory=64,gpu=6,gpu:a100=2,gpu:v100=3,fpga=2"

/* Two of these with one seed do the same things, for as long as their plans agree. */
typedef struct {
    TestSite *site;
    Random random;
    int job_count;
} Twin;

static Twin create_twin(int seed, bool on_nodes)
{
    static const char *const policies[] = {"recovery", "relative", "llv", "fifo"};
    static const char *const reservations[] = {"0", "1", "3", "all"};
    Twin twin = {on_nodes ? site_create_on_nodes() : site_create(1), .random = {(uint64_t)seed}};
    /* Without weights, only a node bills for GPUs and memory. */
    PartitionEdit edit = {.weights[RESOURCE_CORES] = "1"};
    if (on_nodes) {
        add_nodes(twin.site, "only", CAPACITY, NULL);
    } else {
        edit.resources = resources_from(CAPACITY, edit.capacity);
    }
    change_partition(twin.site, edit);
    resource_list_free(&edit.resources);
    Random *random = &twin.random;
    set_setting(twin.site, "order.policy", RANDOM_ITEM(random, policies));
    set_setting(twin.site, "backfill.reservations", RANDOM_ITEM(random, reservations));
    set_setting(twin.site, "backfill.enabled", random_one_in(random, 5) ? "false" : "true");
    set_setting(twin.site, "backfill.order", random_one_in(random, 4) ? "shortest" : "policy");
    return twin;
}

static void submit_one(Twin *twin)
{
    static const char *const extras[] = {
        "", "", "", ",gpu=1", ",gpu=4", ",gpu:a100=1", ",gpu:a100|v100=3", ",gpu:v100=2,fpga=1"};
    Random *random = &twin->random;
    int64_t cores = random_between(random, 1, random_one_in(random, 4) ? 17 : 5);
    int64_t memory = random_between(random, 0, 30);
    Sentence resources = sentence_format("cores=%" PRId64 ",memory=%" PRId64 "%s", cores, memory,
                                         RANDOM_ITEM(random, extras));
    const char *owner = random_one_in(random, 2) ? "red/ann" : "blue/bob";
    submit_asking(twin->site, units_format("j%d", twin->job_count++).text, owner, resources.text,
                  10 * random_between(random, 1, 12));
}

/* Bookings are too far apart to overlap, so none is refused. */
static void book_cores(Twin *twin)
{
    TestSite *site = twin->site;
    Random *random = &twin->random;
    Booking booking = {.partition = site->partition, .author = "", .reason = ""};
    booking.project = random_one_in(random, 2) ? node_of(site, "red") : NULL;
    booking.span.from = engine_now(site->engine) + 10 * random_between(random, 0, 5);
    booking.span.until = booking.span.from + 10 * random_between(random, 1, 10);
    booking.size.of[RESOURCE_CORES] = random_between(random, 1, 12);
    ASSERT_DONE(site, booking_add(site->engine, booking, &site->error));
}

static void start_offers(TestSite *site)
{
    ARRAY(const Job *) starts = {0};
    Planner *planner = engine_planner(site->engine);
    plan_begin(planner, engine_site(site->engine), site->partition, PLAN_OFFERS);
    for (Decision decision; plan_next(planner, &decision);) {
        if (action_starts(decision.action)) {
            ARRAY_PUSH(starts, decision.job);
        }
    }
    for (size_t i = 0; i < starts.count; i++) {
        report(site, EVENT_START, starts.items[i]->id);
    }
    ARRAY_FREE(starts);
}

static void play_round(Twin *twin, int round)
{
    static const EventKind reports[] = {EVENT_FINISH, EVENT_FINISH, EVENT_REQUEUE, EVENT_SUSPEND,
                                        EVENT_RESUME};
    TestSite *site = twin->site;
    start_offers(site);
    advance_to(site, engine_now(site->engine) + 10);
    for (int i = 0; i < twin->job_count; i++) {
        ShortText id = units_format("j%d", i);
        const Job *job = job_find(site->partition->cluster, id.text);
        if (job != NULL && job_is_started(job) && random_one_in(&twin->random, 2)) {
            report(site, RANDOM_ITEM(&twin->random, reports), id.text);
        }
    }
    for (int64_t left = random_between(&twin->random, 0, 4); left > 0; left--) {
        submit_one(twin);
    }
    if (round % 16 == 5) {
        book_cores(twin);
    }
}

START_TEST(one_node_schedules_like_a_pool)
{
    Twin pool = create_twin(_i, false);
    Twin node = create_twin(_i, true);
    for (int round = 0; round < 40; round++) {
        const char *in_pool = plan_of(pool.site, PLAN_QUEUE);
        const char *on_node = plan_of(node.site, PLAN_QUEUE);
        if (strcmp(in_pool, on_node) != 0) {
            ck_abort_msg("round %d: the pool has %s; the node has %s", round, in_pool, on_node);
        }
        play_round(&pool, round);
        play_round(&node, round);
    }
    ck_assert_uint_gt(node.site->settled_runs, 0);
    ck_assert_int_eq(usage_of(node.site, "red"), usage_of(pool.site, "red"));
    site_free(pool.site);
    site_free(node.site);
}

Suite *one_node_property_suite(void)
{
    Suite *suite = suite_create("one_node_property");
    suite_add_seeded(suite, one_node_schedules_like_a_pool, 30);
    return suite;
}

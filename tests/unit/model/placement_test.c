/* A placement as text, and the units by which a job is placed. */
#include "tests/unit/suites.h"
#include "tests/unit/support/nodes.h"

static TestSite *create_site(void)
{
    TestSite *site = site_create_on_nodes();
    add_nodes(site, "c[1-3]", "cores=8,memory=100", NULL);
    add_nodes(site, "g1", "cores=8,gpu:t4=2", NULL);
    add_nodes(site, "mixed", "cores=16,gpu=5,gpu:a100=2,gpu:v100=2,fpga=3", NULL);
    return site;
}

static Placement *parse(TestSite *site, const char *text)
{
    return placement_parse(&site->partition->cluster->nodes, text, &site->error);
}

START_TEST(a_placement_is_read_as_it_was_written)
{
    const char *const texts[] = {
        "c[1,3] cores=4,memory=10;c2 cores=1",
        "c[1-2] cores=4;g1 cores=2,gpu=1,gpu:t4=1;license:matlab=1",
        "g1 cores=0,gpu=2",
        "gpu:a100=1,license:matlab=2",
        "",
    };
    TestSite *site = create_site();
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        Placement *placement = parse(site, texts[i]);
        ASSERT_DONE(site, placement != NULL);
        Placement *copy = placement_copy(placement);
        ck_assert(placement_equal(copy, placement));
        placement_free(placement);
        ck_assert_str_eq(placement_text(site, copy), texts[i]);
        placement_free(copy);
    }
    site_free(site);
}

START_TEST(equal_placements_have_one_text_and_one_total)
{
    TestSite *site = create_site();
    Placement *one = parse(site, "g1 gpu:t4=2,gpu=2,cores=2;c2 cores=4;fpga=1;c1 cores=4");
    Placement *same = parse(site, "c[1-2] cores=4;g1 cores=2,gpu=2,gpu:t4=2;fpga=1");
    Placement *other = parse(site, "c[1,3] cores=4;g1 cores=2,gpu=2,gpu:t4=2;fpga=1");
    ck_assert(placement_equal(one, same));
    ck_assert(!placement_equal(one, other));
    ck_assert(!placement_equal(one, NULL));
    ck_assert_str_eq(placement_text(site, one), "c[1-2] cores=4;g1 cores=2,gpu=2,gpu:t4=2;fpga=1");

    ResourceSet total = placement_total(one);
    ck_assert_int_eq(resource_set_total(&total, "cores"), 10);
    ck_assert_int_eq(resource_set_total(&total, "nodes"), 3);
    ck_assert_int_eq(resource_set_total(&total, "gpu:t4"), 2);
    ck_assert_int_eq(resource_set_total(&total, "fpga"), 1);
    resource_list_free(&total.named);
    placement_free(one);
    placement_free(same);
    placement_free(other);
    site_free(site);
}

START_TEST(a_placement_may_name_a_removed_node_but_no_unknown_one)
{
    TestSite *site = create_site();
    ASSERT_DONE(site, try_nodes(site, NODES_REMOVE, (NodeEdit){.names = "c3"}));
    Placement *placement = parse(site, "c[2-3] cores=1");
    ck_assert_str_eq(placement_text(site, placement), "c[2-3] cores=1");
    placement_free(placement);
    ASSERT_REFUSED(site, parse(site, "c[3-4] cores=1"), ERROR_NOT_FOUND);
    ASSERT_REFUSED(site, parse(site, "c[1 cores=1"), ERROR_INVALID_ARGUMENT);
    ASSERT_REFUSED(site, parse(site, "c1 cores=x"), ERROR_INVALID_ARGUMENT);
    ASSERT_REFUSED(site, parse(site, "c1 cores=1;gpu:a|b=1"), ERROR_INVALID_ARGUMENT);
    site_free(site);
}

/* Such as "2 of 4: g1 cores=3": how many units fit on the idle node, and what they take. */
static Sentence describe_units(TestSite *site, const char *asked, bool exclusive, const char *name)
{
    OptionalAmount given[RESOURCE_COUNT] = {0};
    ResourceList named = resources_from(asked, given);
    Resources size;
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        size.of[i] = given[i].value;
    }
    JobUnits units = job_units_of_job(&size, &named, exclusive);
    Node *node = name_find(&site->partition->cluster->nodes, name);
    NodeFree idle;
    node_free_init(&idle, node->kind);
    int64_t room =
        job_units_match_kind(&units, node->kind) ? job_units_room(&units, node->kind, &idle) : 0;
    Placement *placement = memory_new(1, sizeof(*placement));
    if (room > 0) {
        size_t set = placement_add_set(placement, job_units_take(&units, room, node->kind, &idle));
        ARRAY_PUSH(placement->nodes, ((PlacedNode){node, set}));
    }
    Sentence text = sentence_format("%lld of %lld: %s", (long long)room, (long long)units.count,
                                    placement_text(site, placement));
    placement_free(placement);
    resource_list_free(&named);
    return text;
}

static void assert_units(const char *asked, bool exclusive, const char *node, const char *expected)
{
    TestSite *site = create_site();
    Sentence actual = describe_units(site, asked, exclusive, node);
    ck_assert_str_eq(actual.text, expected);
    site_free(site);
}

START_TEST(a_unit_is_a_core_with_its_part_of_the_memory)
{
    assert_units("cores=20", false, "c1", "8 of 20: c1 cores=8");
    assert_units("cores=7,memory=200", false, "c1", "3 of 7: c1 cores=3,memory=86");
    assert_units("cores=1,memory=101", false, "c1", "0 of 1: ");
    assert_units("cores=1,memory=101", false, "g1", "1 of 1: g1 cores=1,memory=101");
    assert_units("cores=1000000000000,memory=999999999999", false, "c1",
                 "8 of 1000000000000: c1 cores=8,memory=8");
}

START_TEST(a_unit_is_a_node_or_a_gpu_or_the_like)
{
    assert_units("nodes=3,cores=7,memory=10", false, "c1", "1 of 3: c1 cores=3,memory=4");
    assert_units("nodes=2,cores=17", false, "c1", "0 of 2: ");
    assert_units("gpu=4,cores=5", false, "g1", "2 of 4: g1 cores=3,gpu=2,gpu:t4=2");
    assert_units("gpu=4,fpga=6,cores=2", false, "mixed",
                 "1 of 2: mixed cores=1,gpu=2,fpga=3,gpu:a100=1");
    assert_units("gpu=1,cores=1", false, "c1", "0 of 1: ");
}

START_TEST(units_take_only_the_types_that_will_do)
{
    assert_units("gpu:v100=3,cores=3", false, "mixed", "2 of 3: mixed cores=2,gpu=2,gpu:v100=2");
    assert_units("gpu:v100|a100=3,cores=3", false, "mixed",
                 "3 of 3: mixed cores=3,gpu=3,gpu:a100=2,gpu:v100=1");
    assert_units("gpu:v100=1,cores=1", false, "g1", "0 of 1: ");
    /* Each type is rounded up by itself. */
    assert_units("nodes=2,gpu:a100=1,gpu:v100=1,cores=2", false, "mixed",
                 "1 of 2: mixed cores=1,gpu=2,gpu:a100=1,gpu:v100=1");
}

START_TEST(an_exclusive_unit_takes_its_node_whole)
{
    assert_units("cores=1", true, "c1", "1 of 1: c1 cores=8,memory=100");
    assert_units("cores=1", true, "mixed",
                 "1 of 1: mixed cores=16,gpu=5,fpga=3,gpu:a100=2,gpu:v100=2");
}

Suite *placement_suite(void)
{
    const TTest *tests[] = {
        a_placement_is_read_as_it_was_written,
        equal_placements_have_one_text_and_one_total,
        a_placement_may_name_a_removed_node_but_no_unknown_one,
        a_unit_is_a_core_with_its_part_of_the_memory,
        a_unit_is_a_node_or_a_gpu_or_the_like,
        units_take_only_the_types_that_will_do,
        an_exclusive_unit_takes_its_node_whole,
    };
    return suite_of("placement", tests, COUNT_OF(tests));
}

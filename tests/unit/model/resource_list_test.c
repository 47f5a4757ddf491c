#include "lib/engine/model/resource_list.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/nodes.h"

static void assert_list(const ResourceList *list, const char *expected)
{
    TextBuffer text = {0};
    resource_list_format(list, &text);
    ck_assert_str_eq(text.items, expected);
    ARRAY_FREE(text);
}

static void assert_parsed(const char *text, const char *expected)
{
    ResourceList list = {0};
    Error error;
    ck_assert_msg(resource_list_parse(text, true, &list, &error), "%s", error.message);
    assert_list(&list, expected);
    resource_list_free(&list);
}

/* As for a node, which may have no alternatives, and whose 8 cores are given apart. */
static void assert_refused(const char *text, const char *cause)
{
    ResourceList list = {0};
    OptionalAmount size[RESOURCE_COUNT] = {[RESOURCE_CORES] = amount_given(8)};
    Error error;
    ck_assert_msg(!resource_list_parse(text, false, &list, &error) ||
                      !resource_list_fold(&list, size, &error),
                  "'%.80s' is accepted", text);
    ck_assert_int_eq(error.code, ERROR_INVALID_ARGUMENT);
    ASSERT_CONTAINS(error.message, cause);
    resource_list_free(&list);
}

START_TEST(a_list_is_sorted_and_has_no_zeros)
{
    assert_parsed("", "");
    assert_parsed("license:matlab,gpu:a100|h100=2,fpga=0", "gpu:a100|h100=2,license:matlab=1");
    assert_parsed("memory=2G,gpu=3,gpu:1g.10gb=2", "gpu=3,gpu:1g.10gb=2,memory=2048");
    assert_parsed("example.com/nic=1000000000000", "example.com/nic=1000000000000");
}

START_TEST(bad_names_and_amounts_are_refused)
{
    const char *const names[] = {"=1", "gpu:", ":a100", "gpu:a:b", "a|b", "gpu:a|", "a b", "a,,b"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_refused(names[i], "write NAME or NAME:TYPE");
    }
    assert_refused(sentence_format("x%0*d", RESOURCE_NAME_LENGTH_MAX, 0).text, "up to 255");
    assert_refused("gpu:a100|h100", "only a job may ask for");
    assert_refused("cores:fast=2", "use a feature");
    assert_refused("gpus:a100=2", "write gpu:TYPE");
    assert_refused("fpga=many", "resource 'fpga'");
    assert_refused("fpga=-1", "fpga");
    assert_refused("fpga=1000000000001", "from 0 to 10^12");
}

START_TEST(a_list_may_not_say_one_thing_twice)
{
    assert_refused("fpga,fpga", "give each type once");
    assert_refused("nic,nic:ib", "give each type once");
    assert_refused("cores=4", "two amounts of cores, 8 and 4");
    assert_refused("gpu=1,gpus=2", "two amounts of");
    assert_refused("gpu=3,gpu:a100=2,gpu:v100=2", "add up to 4 GPUs, but 3");
}

START_TEST(a_list_has_a_most)
{
    TextBuffer text = {0};
    for (int i = 0; i <= RESOURCE_LIST_MAX; i++) {
        text_append(&text, "%sr%d", i > 0 ? "," : "", i);
    }
    assert_refused(text.items, "at most 256");
    ARRAY_FREE(text);
}

START_TEST(folding_moves_the_common_resources_and_counts_all_gpus)
{
    OptionalAmount size[RESOURCE_COUNT] = {0};
    ResourceList list = resources_from("cores=4,nodes=2,gpu:a100=2,gpu:t4,fpga", size);
    assert_list(&list, "fpga=1,gpu:a100=2,gpu:t4=1");
    ck_assert_int_eq(size[RESOURCE_CORES].value, 4);
    ck_assert_int_eq(size[RESOURCE_NODES].value, 2);
    ck_assert_int_eq(size[RESOURCE_GPUS].value, 3);
    ck_assert(!size[RESOURCE_MEMORY].given);
    resource_list_free(&list);

    OptionalAmount more[RESOURCE_COUNT] = {0};
    list = resources_from("gpu=5,gpu:a100=2", more);
    assert_list(&list, "gpu:a100=2");
    ck_assert_int_eq(more[RESOURCE_GPUS].value, 5);
    resource_list_free(&list);
}

START_TEST(names_match_by_whole_words)
{
    ck_assert(resource_name_matches("gpu", "gpu:a100"));
    ck_assert(resource_name_matches("gpu:a100|h100", "gpu:h100"));
    ck_assert(!resource_name_matches("gpu:a100", "gpu"));
    ck_assert(!resource_name_matches("gpu:a10", "gpu:a100"));
    ck_assert(!resource_name_matches("gpu:a100", "gpu:a10"));
    ck_assert(!resource_name_matches("nic", "nice"));
    ck_assert(!resource_name_matches("nice", "nic"));

    ck_assert(resource_names_overlap("gpu:a100|h100", "gpu:t4|h100"));
    ck_assert(resource_names_overlap("nic", "nic:ib"));
    ck_assert(!resource_names_overlap("gpu:a100|h100", "gpu:a10|h10"));
    ck_assert(!resource_names_overlap("gpu:x", "fpga:x"));
}

START_TEST(totals_and_sums_follow_the_types)
{
    ResourceSet set = {.size.of[RESOURCE_GPUS] = 9};
    set.named = resources_from("gpu:a100=2,gpu:t4|v100=4,nic:eth,nic:ib=2",
                               (OptionalAmount[RESOURCE_COUNT]){0});
    ck_assert_int_eq(resource_set_total(&set, "gpu"), 9);
    ck_assert_int_eq(resource_list_total(&set.named, "gpu"), 6);
    ck_assert_int_eq(resource_set_total(&set, "gpu:a100|t4"), 2);
    ck_assert_int_eq(resource_set_total(&set, "nic"), 3);
    ck_assert_int_eq(resource_list_get(&set.named, "nic"), 0);

    ResourceList sum = resource_list_copy(&set.named);
    ck_assert(resource_list_equal(&sum, &set.named));
    resource_list_add(&sum, "fpga", 5);
    ck_assert(!resource_list_equal(&sum, &set.named));
    resource_list_add_all(&sum, &set.named, -1);
    assert_list(&sum, "fpga=5");
    resource_list_free(&sum);
    resource_list_free(&set.named);
}

Suite *resource_list_suite(void)
{
    const TTest *tests[] = {
        a_list_is_sorted_and_has_no_zeros,
        bad_names_and_amounts_are_refused,
        a_list_may_not_say_one_thing_twice,
        a_list_has_a_most,
        folding_moves_the_common_resources_and_counts_all_gpus,
        names_match_by_whole_words,
        totals_and_sums_follow_the_types,
    };
    return suite_of("resource_list", tests, COUNT_OF(tests));
}

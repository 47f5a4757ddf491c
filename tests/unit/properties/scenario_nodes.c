/* The nodes and named resources of a scenario, and what its jobs ask of them. Some commands are
 * refused; plans must be right either way. */
#include <inttypes.h>

#include "tests/unit/properties/scenario.h"
#include "tests/unit/support/nodes.h"

enum {
    PARTITIONS_MAX = 3
};

/* Random numbers that repeat those of one of `choices` earlier calls, so that things come out
 * alike. */
static Random repeatable(Scenario *scenario, int64_t choices)
{
    return (Random){scenario->repeat_seed +
                    (uint64_t)random_between(&scenario->random, 1, choices)};
}

static void maybe_append(Random *random, int64_t chances, TextBuffer *text, const char *name,
                         int64_t most)
{
    if (random_one_in(random, chances)) {
        text_append(text, "%s%s=%" PRId64, text->count > 0 ? "," : "", name,
                    random_between(random, 1, most));
    }
}

/* Frees the text. GPUs without a type are added to those with one. */
static ResourceList read_named(Random *random, TextBuffer *text, OptionalAmount *size)
{
    ResourceList list = {0};
    OptionalAmount folded[RESOURCE_COUNT] = {0};
    if (text->count > 0) {
        list = resources_from(text->items, folded);
    }
    int64_t untyped = random_one_in(random, 5) ? random_between(random, 1, 2) : 0;
    size[RESOURCE_GPUS] = amount_given(amount_or(folded[RESOURCE_GPUS], 0) + untyped);
    ARRAY_FREE(*text);
    return list;
}

static ResourceList pick_equipment(Scenario *scenario, Random *random, OptionalAmount *capacity)
{
    TextBuffer text = {0};
    if (scenario->has_named && !random_one_in(random, 3)) {
        maybe_append(random, 2, &text, "gpu:a100", 4);
        maybe_append(random, 4, &text, "gpu:h100", 4);
        maybe_append(random, 3, &text, "gpu:v100", 4);
        maybe_append(random, 3, &text, "fpga", 4);
        maybe_append(random, 4, &text, "nic:eth", 3);
        maybe_append(random, 4, &text, "nic:ib", 3);
    }
    return read_named(random, &text, capacity);
}

/* A range of the names that have been given, some of which may be of removed nodes. */
static ShortText pick_names(Scenario *scenario, Random *random, int64_t most)
{
    int64_t last = amount_max(scenario->last_node_number, 1);
    int64_t first = random_between(random, 1, last);
    last = amount_min(last, first + random_between(random, 1, amount_max(most, 1)) - 1);
    return units_format("n[%" PRId64 "-%" PRId64 "]", first, last);
}

static size_t pick_partitions(Scenario *scenario, Random *random, const char **names)
{
    size_t count = 0;
    REGISTRY_FOREACH(const Partition, at, &engine_site(scenario->site->engine)->partitions) {
        if (partition_has_nodes(at) && (count == 0 || random_one_in(random, 2))) {
            count -= count > 0 && random_one_in(random, 3);
            names[count++] = at->entity.name;
        }
    }
    return count;
}

static bool describe_nodes(Scenario *scenario, NodeAction action, const char *names)
{
    static const int64_t cores[] = {2, 4, 4, 8, 8, 12, 16};
    static const char *const features[] = {"none", "amd", "intel", "amd,fast", "fast,intel"};
    Random random = repeatable(scenario, scenario->kind_count);
    const char *partitions[PARTITIONS_MAX];
    NodeEdit edit = {.names = names, .partitions = partitions};
    edit.capacity[RESOURCE_CORES] = amount_given(RANDOM_ITEM(&random, cores));
    edit.capacity[RESOURCE_MEMORY] =
        amount_given(random_one_in(&random, 4) ? 0 : random_between(&random, 8, 40));
    edit.resources = pick_equipment(scenario, &random, edit.capacity);
    edit.features = RANDOM_ITEM(&random, features);
    edit.weight = amount_given(random_one_in(&random, 4));
    edit.partition_count = pick_partitions(scenario, &random, partitions);
    bool is_done = try_nodes(scenario->site, action, edit);
    resource_list_free(&edit.resources);
    return is_done;
}

static void add_some_nodes(Scenario *scenario)
{
    int64_t first = scenario->last_node_number + 1;
    scenario->last_node_number +=
        random_between(&scenario->random, 1, 1 + scenario->node_count / 4);
    ShortText names = units_format("n[%" PRId64 "-%" PRId64 "]", first, scenario->last_node_number);
    ASSERT_DONE(scenario->site, describe_nodes(scenario, NODES_ADD, names.text));
}

static void change_licenses(Scenario *scenario)
{
    TestSite *site = scenario->site;
    Random *random = &scenario->random;
    TextBuffer text = {0};
    maybe_append(random, 1, &text, "license:matlab", 2 + scenario->node_count);
    maybe_append(random, 2, &text, "license:ansys", 3);
    ResourceList list = resources_from(text.items, (OptionalAmount[RESOURCE_COUNT]){0});
    if (random_one_in(random, 8)) {
        resource_list_free(&list);
    }
    cluster_set_resources(site->engine, site->partition->cluster, &list, &site->error);
    resource_list_free(&list);
    ARRAY_FREE(text);
}

static void change_partition_of_machine(Scenario *scenario, Partition *partition)
{
    static const char *const weights[] = {"0", "0", "1", "1/2"};
    TestSite *site = scenario->site;
    Random *random = &scenario->random;
    PartitionEdit edit = {.tier = amount_given(random_one_in(random, 4))};
    edit.weights[RESOURCE_CORES] = RANDOM_ITEM(random, weights);
    if (!partition_has_nodes(partition)) {
        edit.capacity[RESOURCE_CORES] = amount_given(random_between(random, 8, 32));
        edit.resources = pick_equipment(scenario, random, edit.capacity);
    }
    partition_change(site->engine, partition, &edit, &site->error);
    resource_list_free(&edit.resources);
}

void scenario_add_machine(Scenario *scenario)
{
    TestSite *site = scenario->site;
    Random *random = &scenario->random;
    scenario->repeat_seed = (uint64_t)random_between(random, 0, INT64_MAX / 2);
    scenario->kind_count = (int)random_between(random, 1, scenario->node_count < 100 ? 6 : 3);
    scenario->job_width = 1 + scenario->node_count / 3;
    scenario->has_named = !random_one_in(random, 4);
    scenario->has_licenses = random_one_in(random, 3);
    change_partition(site, (PartitionEdit){.capacity[RESOURCE_CORES] = amount_given(0)});
    ASSERT_DONE(site, domain_add(site->engine, "other", NULL, 0, &site->error));
    for (int64_t left = random_between(random, 0, PARTITIONS_MAX - 1); left > 0; left--) {
        PartitionLocation place = {.domain = random_one_in(random, 3) ? "other" : NULL};
        ShortText name = units_format("part%" PRId64, left);
        change_partition_of_machine(
            scenario, add_partition(site, name.text, place, random_one_in(random, 3) ? 8 : 0));
    }
    while (scenario->last_node_number < scenario->node_count) {
        add_some_nodes(scenario);
    }
    if (scenario->has_licenses) {
        change_licenses(scenario);
    }
}

void scenario_change_machine(Scenario *scenario)
{
    static const NodeState states[] = {NODE_UP, NODE_UP, NODE_UP, NODE_DRAINING, NODE_DOWN};
    TestSite *site = scenario->site;
    Random *random = &scenario->random;
    ShortText names = pick_names(scenario, random, scenario->node_count / 3);
    int64_t roll = random_between(random, 0, 9);
    if (roll == 0 && scenario->last_node_number < 2 * scenario->node_count) {
        add_some_nodes(scenario);
    } else if (roll == 1) {
        try_nodes(site, NODES_REMOVE, (NodeEdit){.names = pick_names(scenario, random, 2).text});
    } else if (roll <= 3) {
        describe_nodes(scenario, roll == 2 ? NODES_CHANGE : NODES_SET, names.text);
    } else if (roll == 4) {
        change_partition_of_machine(scenario, scenario_partition(scenario));
    } else if (roll == 5 && scenario->has_licenses) {
        change_licenses(scenario);
    } else {
        try_nodes(site, NODES_CHANGE, (NodeEdit){names.text, .state = RANDOM_ITEM(random, states)});
    }
    site_commit(site);
}

ShortText scenario_node_names(Scenario *scenario, int64_t most)
{
    return pick_names(scenario, &scenario->random, most);
}

static ResourceList pick_named(Scenario *scenario, Random *random, OptionalAmount *size)
{
    static const char *const gpus[] = {"gpu:a100", "gpu:a100", "gpu:h100", "gpu:a100|h100"};
    static const char *const nics[] = {"nic", "nic:ib", "nic:eth|ib"};
    static const char *const licenses[] = {"license:matlab", "license:ansys", "license"};
    TextBuffer text = {0};
    if (scenario->has_named && random_one_in(random, 2)) {
        maybe_append(random, 2, &text, RANDOM_ITEM(random, gpus), 4);
        maybe_append(random, 6, &text, "gpu:v100", 2);
        maybe_append(random, 6, &text, "fpga", 4);
        maybe_append(random, 6, &text, RANDOM_ITEM(random, nics), 2);
    }
    if (scenario->has_licenses) {
        maybe_append(random, 3, &text, RANDOM_ITEM(random, licenses), 2);
    }
    return read_named(random, &text, size);
}

static void pick_any_request(Scenario *scenario, JobEdit *edit)
{
    static const char *const features[] = {"amd", "fast", "amd|intel", "fast,amd|intel"};
    Random repeated = repeatable(scenario, 8);
    Random *random = random_one_in(&scenario->random, 2) ? &repeated : &scenario->random;
    int64_t width = random_one_in(random, 6) ? scenario->job_width : 1;
    int64_t nodes = random_one_in(random, 3) ? random_between(random, 1, width + 1) : 0;
    int64_t cores = random_between(random, 1, 6 * (nodes > 0 ? nodes : width));
    edit->size[RESOURCE_NODES] = amount_given(nodes);
    edit->size[RESOURCE_CORES] = amount_given(cores);
    edit->size[RESOURCE_MEMORY] =
        amount_given(random_one_in(random, 2) ? random_between(random, 1, 5 * cores) : 0);
    edit->resources = pick_named(scenario, random, edit->size);
    edit->exclusive = amount_given(random_one_in(random, 7));
    edit->features = random_one_in(random, 6) ? RANDOM_ITEM(random, features) : "none";
    scenario->listed_nodes = pick_names(scenario, random, scenario->node_count);
    scenario->excluded_nodes = pick_names(scenario, random, scenario->node_count / 2);
    edit->nodes = random_one_in(random, 10) ? scenario->listed_nodes.text : "none";
    edit->excluded_nodes = random_one_in(random, 10) ? scenario->excluded_nodes.text : "none";
}

static const char *text_unless_none(const char *text)
{
    return strcmp(text, "none") != 0 ? text : NULL;
}

static bool could_ever_fit(const Scenario *scenario, const JobEdit *edit)
{
    const Site *site = engine_site(scenario->site->engine);
    const Partition *partition = name_find(&site->partitions.names, edit->partition);
    Requirements asked = {edit->resources, text_unless_none(edit->features),
                          text_unless_none(edit->nodes), text_unless_none(edit->excluded_nodes),
                          false};
    Resources size;
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        size.of[i] = edit->size[i].value;
    }
    const ResourceRequest *request =
        resource_request_of(partition, &size, requirements_share(site->requirements, &asked));
    Resources capacity = partition_configured(partition);
    return resources_fit(&size, &capacity) && (request == NULL || request->fit != FITS_NEVER);
}

void scenario_pick_request(Scenario *scenario, JobEdit *edit)
{
    /* Otherwise most of the queue would soon be jobs that are blocked for ever. */
    pick_any_request(scenario, edit);
    for (int tries = 0; tries < 4 && !could_ever_fit(scenario, edit); tries++) {
        resource_list_free(&edit->resources);
        pick_any_request(scenario, edit);
    }
}

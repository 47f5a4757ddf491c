/* The commands on nodes, and on the resources of a whole cluster. */
#include "client/fsctl/commands/options.h"
#include "client/fsctl/commands/partitions.h"
#include "client/fsctl/output/display.h"
#include "client/simulator/node_table.h"

/* ---- Nodes ---- */

/* As sinfo does, the state of a node that is up says how full it is. */
static const char *display_state(const Fairshare__V1__NodeGroup *group)
{
    if (group->state == FAIRSHARE__V1__NODE_STATE__NODE_STATE_DRAINING) {
        return group->in_use->nodes > 0 ? "draining" : "drained";
    }
    return group->state == FAIRSHARE__V1__NODE_STATE__NODE_STATE_DOWN ? "down" : group->use;
}

static ShortText display_in_use(const Fairshare__V1__NodeGroup *group, int64_t in_use, int64_t each)
{
    if (group->in_use->nodes == 0 || each == 0) {
        return units_format("%s", "");
    }
    return units_format("%s/%s", units_format_count(in_use).text,
                        units_format_count(each * group->count).text);
}

static void fill_group(Table *table, const void *item)
{
    const Fairshare__V1__NodeGroup *group = item;
    const Fairshare__V1__Resources *each = group->capacity;
    const unsigned extra = COLUMN_IF_USED | COLUMN_OPTIONAL;
    table_add_cell(table, "CLUSTER", extra, display_unless_default(group->cluster));
    table_add_names(table, "PARTITIONS", 0, group->partitions, group->n_partitions);
    table_add_count(table, "NODES", 0, group->count);
    table_add_cell(table, "STATE", COLUMN_WHOLE, display_state(group));
    table_add_count(table, "CORES", COLUMN_SECONDARY, each->cores);
    table_add_count(table, "GPUS", COLUMN_IF_USED | COLUMN_SECONDARY, each->gpus);
    table_add_number(table, "MEMORY", extra, display_memory(each->memory_mib));
    table_add_named_amounts(table, "RESOURCES", COLUMN_IF_USED | COLUMN_SECONDARY, each->named,
                            each->n_named);
    table_add_names(table, "FEATURES", extra, group->features, group->n_features);
    table_add_count(table, "WEIGHT", extra, group->weight);
    table_add_number(table, "CORES USED", extra,
                     display_in_use(group, group->in_use->cores, each->cores));
    table_add_number(table, "GPUS USED", extra,
                     display_in_use(group, group->in_use->gpus, each->gpus));
    table_add_cell(table, "REASON", COLUMN_IF_USED | COLUMN_SECONDARY, group->reason);
    table_add_cell(table, "NODELIST", 0, group->names);
}

static void print_added(const void *response)
{
    const Fairshare__V1__AddNodesResponse *nodes = response;
    printf("Added %s\n", display_quantity(nodes->added, "node").text);
}

static void print_changed(const void *response)
{
    const Fairshare__V1__ChangeNodesResponse *nodes = response;
    if (nodes->changed == 0) {
        puts("Nothing changed: the nodes were so already");
    } else {
        printf("Changed %s\n", display_quantity(nodes->changed, "node").text);
    }
}

static void print_removed(const void *response)
{
    const Fairshare__V1__RemoveNodesResponse *nodes = response;
    printf("Removed %s\n", display_quantity(nodes->removed, "node").text);
}

static void print_described(const void *response)
{
    const Fairshare__V1__SetNodesResponse *nodes = response;
    printf("Added %s, changed %s, removed %s, and left %s as they were\n",
           display_quantity(nodes->added, "node").text, units_format_count(nodes->changed).text,
           units_format_count(nodes->removed).text, units_format_count(nodes->unchanged).text);
}

/* `defaults` has the partitions for rows that name none. */
static void add_rows(Arena *arena, NodeTable *table, const Fairshare__V1__NodeEdit *defaults,
                     Fairshare__V1__SetNodesRequest *request)
{
    node_table_join_rows(table);
    request->n_nodes = table->rows.count;
    request->nodes = arena_new(arena, request->n_nodes, sizeof(*request->nodes));
    for (size_t i = 0; i < request->n_nodes; i++) {
        Fairshare__V1__NodeEdit *edit = node_row_to_message(arena, &table->rows.items[i]);
        if (edit->n_partitions == 0) {
            edit->partitions = defaults->partitions;
            edit->n_partitions = defaults->n_partitions;
        }
        request->nodes[i] = edit;
    }
}

static bool run_node_set(Session *session, Arguments *arguments, Error *error)
{
    const char *path = arguments_take_path(arguments, "file");
    json_t *edit = json_object_get(arguments->json, "edit");
    const void *defaults =
        edit != NULL
            ? session_make_request(session, &fairshare__v1__node_edit__descriptor, edit, error)
            : ARENA_MESSAGE(session->arena, node_edit);
    arguments_take_flag(arguments, "edit");
    void *request = defaults != NULL ? command_make_request(session, arguments, error) : NULL;
    if (request == NULL) {
        return false;
    }
    NodeTable table = {0};
    Remarks remarks = {0};
    const void *response = NULL;
    bool is_read = node_table_read(&table, path, &remarks, error);
    print_remarks(path, "note: ", &remarks.notes);
    print_remarks(path, "", &remarks.problems);
    if (is_read) {
        add_rows(session->arena, &table, defaults, request);
        response = session_call(session, request, error);
    }
    if (response != NULL) {
        command_print(session, arguments, response);
    }
    remarks_free(&remarks);
    node_table_free(&table);
    return response != NULL;
}

#define NODE_NAMES(path, role)                                                                     \
    OPTION("NAMES", VALUE_HOST_LIST, path, role, "A host list, such as c[001-512],g1.")

static const Parameter edited_nodes[] = {NODE_NAMES("edit.names", REQUIRED), CLUSTER_OPTION, {0}};

static const Parameter node_options[] = {
    {"--partition P,...", VALUE_NAMES, "edit.partitions", OPTIONAL,
     "All the partitions that they are in. At first the only one, or the one called default."},
    {"--memory SIZE", VALUE_MEMORY, "edit.capacity.memory_mib", OPTIONAL,
     "The memory of each, such as 256G. Not counted if none is given."},
    {"--gpus N", VALUE_COUNT, "edit.capacity.gpus", OPTIONAL,
     "The GPUs of each, with a type or not."},
    RESOURCE_OPTION("edit.capacity.named",
                    "What else each has, such as gpu:a100=4 or fpga=1. May be repeated. It "
                    "replaces all types of that resource, and 0 removes it."),
    FEATURE_OPTION("edit.features",
                   "A feature that jobs may ask for. May be repeated. These replace all others, "
                   "and none clears them."),
    {"--weight N", VALUE_INTEGER, "edit.weight", OPTIONAL,
     "Nodes of a lower weight are used first; at first 0."},
    {0},
};

static const Parameter state_reason[] = {
    {"--reason TEXT", VALUE_TEXT, "edit.reason", OPTIONAL, "Why. It is shown with the nodes."},
    {0},
};

/* ---- Clusters ---- */

static void fill_cluster(Table *table, const void *item)
{
    const Fairshare__V1__ClusterResources *cluster = item;
    Fairshare__V1__Resources all = {.named = cluster->resources, .n_named = cluster->n_resources};
    Fairshare__V1__Resources used = {.named = cluster->in_use, .n_named = cluster->n_in_use};
    table_add_cell(table, "CLUSTER", 0, cluster->name);
    table_add_names(table, "PARTITIONS", 0, cluster->partitions, cluster->n_partitions);
    table_add_count(table, "NODES", COLUMN_IF_USED, cluster->nodes);
    table_add_named_loads(table, COLUMN_IF_USED, &used, &all, &all);
}

const Command node_commands[] = {
    {
        .name = "node list",
        .summary = "List the nodes, with those that are alike on one line.",
        .details = "A node that is up is idle, mixed or, with no core free, allocated. One that "
                   "a booking holds whole is not idle, but booked or in downtime. Capacities "
                   "are those of one node, and what is used is summed over the line.",
        .examples = "fsctl node list\n",
        .parameters = {PARAMETERS(
            NODE_NAMES("names", OPTIONAL),
            {"--partition NAME", VALUE_TEXT, "partition", OPTIONAL, "Only this partition's."},
            {"--cluster NAME", VALUE_TEXT, "cluster", OPTIONAL, "Only this cluster's."},
            {"--each", VALUE_NONE, "each", OPTIONAL, "Give each node a line of its own."})},
        .request = REQUEST(list_nodes),
        .list = {"groups", .fill_row = fill_group,
                 .if_empty = "There are no such nodes; see fsctl help node add"},
    },
    {
        .name = "node add",
        .summary = "Add nodes to partitions.",
        .details = "A partition that is added without --cores is a set of nodes. Put a host list "
                   "in quotes, since its brackets mean something to the shell.",
        .examples = "fsctl node add 'c[001-512]' --partition cpu --cores 64 --memory 256G\n"
                    "fsctl node add 'g[1-4]' --partition cpu --cores 32 --resource gpu:a100=4\n",
        .parameters = {edited_nodes,
                       PARAMETERS({"--cores N", VALUE_COUNT, "edit.capacity.cores", REQUIRED,
                                   "The cores of each."}),
                       node_options},
        .request = REQUEST(add_nodes),
        .print = print_added,
    },
    {
        .name = "node change",
        .summary = "Change what nodes have, or their partitions.",
        .details = "Running jobs keep what they hold.",
        .examples = "fsctl node change 'c[001-016]' --memory 512G --feature bigmem --weight 10\n",
        .parameters = {edited_nodes,
                       PARAMETERS({"--cores N", VALUE_COUNT, "edit.capacity.cores", OPTIONAL,
                                   "The cores of each."}),
                       node_options},
        .needs_an_option = true,
        .request = REQUEST(change_nodes),
        .print = print_changed,
    },
    {
        .name = "node drain",
        .summary = "Give nodes no more jobs, and let those on them run on.",
        .examples = "fsctl node drain c007 --reason 'Bad memory'\n",
        .parameters = {edited_nodes, state_reason},
        .request = REQUEST(change_nodes),
        .preset = "{\"edit\": {\"state\": \"NODE_STATE_DRAINING\"}}",
        .print = print_changed,
    },
    {
        .name = "node down",
        .summary = "Say that nodes are down.",
        .details = "Jobs on them count as running until the resource manager reports their ends.",
        .examples = "fsctl node down c007 --reason 'No power'\n",
        .parameters = {edited_nodes, state_reason},
        .request = REQUEST(change_nodes),
        .preset = "{\"edit\": {\"state\": \"NODE_STATE_DOWN\"}}",
        .print = print_changed,
    },
    {
        .name = "node resume",
        .summary = "Bring nodes back that are draining or down.",
        .examples = "fsctl node resume c007\n",
        .parameters = {edited_nodes},
        .request = REQUEST(change_nodes),
        .preset = "{\"edit\": {\"state\": \"NODE_STATE_UP\"}}",
        .print = print_changed,
    },
    {
        .name = "node remove",
        .summary = "Remove nodes on which no job runs; keep their history.",
        .examples = "fsctl node remove 'c[500-512]'\n",
        .parameters = {PARAMETERS(NODE_NAMES("names", REQUIRED), CLUSTER_OPTION)},
        .request = REQUEST(remove_nodes),
        .print = print_removed,
    },
    {
        .name = "node set",
        .summary = "Add nodes, or describe them afresh, from a table.",
        .details =
            "The table is CSV, as for replay --nodes. It has the columns node and cores, and "
            "may have memory, gpus, gpu_type, resources, features, weight and partitions. "
            "Nodes keep their states. The whole table is applied, or none of it.",
        .examples = "fsctl node set nodes.csv --partition cpu\n",
        .parameters = {PARAMETERS(
            {"FILE", VALUE_PATH, "file", REQUIRED, "The table, or - for standard input."},
            {"--partition P,...", VALUE_NAMES, "edit.partitions", OPTIONAL,
             "For rows that name no partition."},
            {"--remove-others", VALUE_NONE, "remove_others", OPTIONAL,
             "Remove the cluster's other nodes, or set them down while jobs run on them."},
            CLUSTER_OPTION)},
        .request = REQUEST(set_nodes),
        .run = run_node_set,
        .print = print_described,
    },
    {
        .name = "cluster list",
        .summary = "List the clusters, with their licences and the like.",
        .examples = "fsctl cluster list\n",
        .request = REQUEST(list_clusters),
        .list = {"clusters", .fill_row = fill_cluster,
                 .if_empty = "There are no clusters yet; see fsctl help partition add"},
    },
    {
        .name = "cluster change",
        .summary = "Change a cluster's resources that belong to no node.",
        .details = "While a cluster has any, all of its partitions are planned together.",
        .examples = "fsctl cluster change --resource license:matlab=20\n",
        .parameters = {PARAMETERS(
            {"NAME", VALUE_TEXT, "name", OPTIONAL, "The cluster, if not the only or default one."},
            RESOURCE_OPTION("resources", "Such as license:matlab=20. May be repeated. 0 removes "
                                         "it, and other resources and types stay."))},
        .needs_an_option = true,
        .request = REQUEST(change_cluster),
        .done = "Changed cluster",
    },
    {0},
};

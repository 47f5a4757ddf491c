#include "client/fsctl/commands/partitions.h"

#include "client/fsctl/command.h"
#include "client/output/display.h"

/* Such as "48/120", and "48/120 (8 down)". */
static ShortText display_load(int64_t in_use, int64_t available, int64_t capacity,
                              ShortText (*format)(int64_t))
{
    if (capacity == 0) {
        return units_format("%s", "");
    }
    ShortText down = units_format(" (%s down)", format(capacity - available).text);
    return units_format("%s/%s%s", format(in_use).text, format(available).text,
                        available < capacity ? down.text : "");
}

static void add_weights(Table *table, const Fairshare__V1__Weights *weights)
{
    Fairshare__V1__Setting all[] = {
        {.key = "core", .value = weights->core},         {.key = "gpu", .value = weights->gpu},
        {.key = "memory", .value = weights->memory_gib}, {.key = "node", .value = weights->node},
        {.key = "combine", .value = weights->combine},
    };
    Fairshare__V1__Setting *used[COUNT_OF(all)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (strcmp(all[i].value, "0") != 0 && strcmp(all[i].value, "sum") != 0) {
            used[count++] = &all[i];
        }
    }
    table_add_settings(table, used, count);
}

static void add_row(Table *table, const Fairshare__V1__Partition *partition)
{
    const Fairshare__V1__Resources *used = partition->in_use;
    const Fairshare__V1__Resources *up = partition->available;
    const Fairshare__V1__Resources *all = partition->capacity;
    table_add_row(table, 0);
    table_add_cell(table, partition->name);
    table_add_cell(table, display_unless_default(partition->cluster));
    table_add_cell(table,
                   display_load(used->cores, up->cores, all->cores, units_format_count).text);
    table_add_cell(table, display_load(used->gpus, up->gpus, all->gpus, units_format_count).text);
    table_add_cell(
        table,
        display_load(used->memory_mib, up->memory_mib, all->memory_mib, units_format_memory).text);
    table_add_cell(table,
                   display_load(used->nodes, up->nodes, all->nodes, units_format_count).text);
    table_add_cell(table, units_format_count(partition->running_jobs).text);
    table_add_cell(table, units_format_count(partition->pending_jobs).text);
    table_add_cell(table, partition->policy);
    table_add_cell(table, display_duration(partition->max_time).text);
    table_add_cell(table, display_unless_default(partition->domain));
    add_weights(table, partition->weights);
    table_add_settings(table, partition->settings, partition->n_settings);
}

void print_partitions(Fairshare__V1__Partition *const *partitions, size_t count)
{
    static const Column columns[] = {
        {"PARTITION", 0},
        {"CLUSTER", COLUMN_IF_USED | COLUMN_OPTIONAL},
        SIZE_COLUMNS,
        {"RUNNING", COLUMN_RIGHT | COLUMN_SECONDARY},
        {"PENDING", COLUMN_RIGHT | COLUMN_SECONDARY},
        {"POLICY", COLUMN_OPTIONAL},
        {"MAX TIME", COLUMN_RIGHT | COLUMN_IF_USED | COLUMN_OPTIONAL},
        {"DOMAIN", COLUMN_IF_USED | COLUMN_OPTIONAL},
        {"WEIGHTS", COLUMN_IF_USED | COLUMN_OPTIONAL},
        {"SETTINGS", COLUMN_IF_USED | COLUMN_OPTIONAL},
    };
    if (count == 0) {
        puts("There are no partitions yet; see fsctl help partition add");
    }
    Table table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < count; i++) {
        add_row(&table, partitions[i]);
    }
    table_print(&table);
}

static void print_list(const Session *session, const void *response)
{
    (void)session;
    const Fairshare__V1__ListPartitionsResponse *list = response;
    print_partitions(list->partitions, list->n_partitions);
}

static void print_change(const Session *session, const void *response)
{
    (void)session;
    print_warning(((const Fairshare__V1__ChangePartitionResponse *)response)->warning);
}

static const Parameter description[] = {
    {"--gpus N", VALUE_COUNT, "edit.capacity.gpus", OPTIONAL, "Its GPUs."},
    {"--memory SIZE", VALUE_MEMORY, "edit.capacity.memory_mib", OPTIONAL,
     "Its memory, such as 2T. Not counted if none is given."},
    {"--nodes N", VALUE_COUNT, "edit.capacity.nodes", OPTIONAL,
     "Its nodes. Not counted if none is given."},
    {"--available-cores N", VALUE_COUNT, "edit.available.cores", OPTIONAL,
     "How many of the cores are up. Plans use only these."},
    {"--available-gpus N", VALUE_COUNT, "edit.available.gpus", OPTIONAL, "Likewise for GPUs."},
    {"--available-memory SIZE", VALUE_MEMORY, "edit.available.memory_mib", OPTIONAL,
     "Likewise for memory."},
    {"--available-nodes N", VALUE_COUNT, "edit.available.nodes", OPTIONAL, "Likewise for nodes."},
    {"--core-weight W", VALUE_FRACTION, "edit.weights.core", OPTIONAL,
     "What a core is billed as. Once any weight is set, the others count as 0 until set, and rates "
     "that the resource manager states are not used."},
    {"--gpu-weight W", VALUE_FRACTION, "edit.weights.gpu", OPTIONAL, "What a GPU is billed as."},
    {"--memory-weight W", VALUE_FRACTION, "edit.weights.memory_gib", OPTIONAL,
     "What a GiB of memory is billed as."},
    {"--node-weight W", VALUE_FRACTION, "edit.weights.node", OPTIONAL, "What a node is billed as."},
    {"--combine-weights HOW", VALUE_TEXT, "edit.weights.combine", OPTIONAL,
     "sum adds the weighted terms up, as at first. With max the largest counts, as under Slurm's "
     "MAX_TRES."},
    {"--max-time LENGTH", VALUE_DURATION, "edit.max_time", OPTIONAL,
     "The longest time limit, or 0 for any."},
    {"--set KEY=VALUE", VALUE_SETTING, "edit.settings", OPTIONAL,
     "Override an order or backfill setting. KEY= goes back to the site's."},
    {0},
};

const Command partition_commands[] = {
    {
        .name = "partition list",
        .summary = "List the partitions, with what is in use and available.",
        .examples = "fsctl partition list\n",
        .request = REQUEST(list_partitions),
        .print = print_list,
    },
    {
        .name = "partition add",
        .summary = "Add a partition.",
        .examples = "fsctl partition add batch --cores 1024 --max-time 2d\n"
                    "fsctl partition add gpu --cores 64 --gpus 8 --core-weight 1 --gpu-weight 16\n",
        .parameters =
            {PARAMETERS({"NAME", VALUE_TEXT, "name", REQUIRED, "Its name, unique across clusters."},
                        {"--cores N", VALUE_COUNT, "edit.capacity.cores", REQUIRED, "Its cores."},
                        {"--cluster NAME", VALUE_TEXT, "cluster", OPTIONAL,
                         "Its cluster, which is created if new."},
                        {"--domain NAME", VALUE_TEXT, "domain", OPTIONAL,
                         "Its domain, if not the default."}),
             description},
        .request = REQUEST(add_partition),
        .done = "Added partition",
    },
    {
        .name = "partition change",
        .summary = "Change a partition's capacity, weights or settings.",
        .examples = "fsctl partition change batch --available-cores 960\n"
                    "fsctl partition change batch --set order.policy=fifo\n",
        .parameters = {PARAMETERS({"NAME", VALUE_TEXT, "name", OPTIONAL,
                                   "The partition, if not the only or default one."},
                                  {"--cores N", VALUE_COUNT, "edit.capacity.cores", OPTIONAL,
                                   "Its cores."}),
                       description},
        .needs_a_change = true,
        .request = REQUEST(change_partition),
        .print = print_change,
        .done = "Changed partition",
    },
    {
        .name = "partition move",
        .summary = "Move a partition to another domain or cluster.",
        .details = "No job may be running in it, nor pending if the cluster changes.",
        .examples = "fsctl partition move gpu --domain accelerators\n",
        .parameters = {PARAMETERS(
            {"NAME", VALUE_TEXT, "name", OPTIONAL,
             "The partition, if not the only or default one."},
            {"--domain NAME", VALUE_TEXT, "domain", OPTIONAL, "The new domain."},
            {"--cluster NAME", VALUE_TEXT, "cluster", OPTIONAL, "The new cluster."})},
        .needs_a_change = true,
        .request = REQUEST(move_partition),
        .done = "Moved partition",
    },
    {
        .name = "partition remove",
        .summary = "Remove a partition, and keep its history.",
        .examples = "fsctl partition remove gpu\n",
        .parameters = {PARAMETERS(
            {"NAME", VALUE_TEXT, "name", REQUIRED, "A partition with no jobs."})},
        .request = REQUEST(remove_partition),
        .done = "Removed partition",
    },
    {0},
};

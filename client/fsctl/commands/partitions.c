/* The commands that describe the site: its partitions, classes and domains. */
#include "client/fsctl/commands/partitions.h"

#include "client/fsctl/commands/options.h"
#include "client/fsctl/output/display.h"

/* ---- Partitions ---- */

/* Returns text such as "48/120", or "48/120 (8 down)". */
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

static int64_t named_amount(const Fairshare__V1__Resources *resources, const char *name)
{
    for (size_t i = 0; i < resources->n_named; i++) {
        if (strcmp(resources->named[i]->name, name) == 0) {
            return resources->named[i]->amount;
        }
    }
    return 0;
}

void table_add_named_loads(Table *table, unsigned flags, const Fairshare__V1__Resources *used,
                           const Fairshare__V1__Resources *up, const Fairshare__V1__Resources *all)
{
    TextBuffer text = {0};
    for (size_t i = 0; i < all->n_named; i++) {
        const char *name = all->named[i]->name;
        ShortText load = display_load(named_amount(used, name), named_amount(up, name),
                                      all->named[i]->amount, units_format_count);
        text_append(&text, "%s%s=%s", i > 0 ? " " : "", name, load.text);
    }
    table_add_paragraph(table, "RESOURCES", flags, &text);
}

static void add_settings(Table *table, const char *title, unsigned flags,
                         Fairshare__V1__Setting *const *settings, size_t count)
{
    TextBuffer joined = {0};
    for (size_t i = 0; i < count; i++) {
        text_append(&joined, "%s%s=%s", i > 0 ? " " : "", settings[i]->key, settings[i]->value);
    }
    table_add_paragraph(table, title, flags, &joined);
}

static void add_weights(Table *table, const Fairshare__V1__Weights *weights)
{
    Fairshare__V1__Setting all[] = {
        {.key = "core", .value = weights->core},         {.key = "gpu", .value = weights->gpu},
        {.key = "memory", .value = weights->memory_gib}, {.key = "node", .value = weights->node},
        {.key = "combine", .value = weights->combine},
    };
    TextBuffer text = {0};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (strcmp(all[i].value, "0") != 0 && strcmp(all[i].value, "sum") != 0) {
            text_append(&text, "%s%s=%s", text.count > 0 ? " " : "", all[i].key, all[i].value);
        }
    }
    for (size_t i = 0; i < weights->n_named; i++) {
        text_append(&text, "%s%s=%s", text.count > 0 ? " " : "", weights->named[i]->name,
                    weights->named[i]->weight);
    }
    table_add_paragraph(table, "WEIGHTS", COLUMN_IF_USED | COLUMN_OPTIONAL, &text);
}

static void fill_partition(Table *table, const void *item)
{
    const Fairshare__V1__Partition *partition = item;
    const Fairshare__V1__Resources *used = partition->in_use;
    const Fairshare__V1__Resources *up = partition->available;
    const Fairshare__V1__Resources *all = partition->capacity;
    const ShortText loads[] = {
        display_load(used->cores, up->cores, all->cores, units_format_count),
        display_load(used->gpus, up->gpus, all->gpus, units_format_count),
        display_load(used->memory_mib, up->memory_mib, all->memory_mib, units_format_memory),
        display_load(used->nodes, up->nodes, all->nodes, units_format_count),
    };
    table_add_cell(table, "PARTITION", 0, partition->name);
    table_add_cell(table, "CLUSTER", COLUMN_IF_USED | COLUMN_OPTIONAL,
                   display_unless_default(partition->cluster));
    table_add_resources(table, loads);
    table_add_named_loads(table, COLUMN_IF_USED | COLUMN_OPTIONAL, used, up, all);
    table_add_count(table, "RUNNING", COLUMN_SECONDARY, partition->running_jobs);
    table_add_count(table, "PENDING", COLUMN_SECONDARY, partition->pending_jobs);
    table_add_count(table, "TIER", COLUMN_IF_USED | COLUMN_OPTIONAL, partition->tier);
    table_add_cell(table, "POLICY", COLUMN_OPTIONAL, partition->policy);
    table_add_number(table, "MAX TIME", COLUMN_IF_USED | COLUMN_OPTIONAL,
                     display_duration(partition->max_time));
    table_add_cell(table, "DOMAIN", COLUMN_IF_USED | COLUMN_OPTIONAL,
                   display_unless_default(partition->domain));
    add_weights(table, partition->weights);
    add_settings(table, "SETTINGS", COLUMN_IF_USED | COLUMN_OPTIONAL, partition->settings,
                 partition->n_settings);
}

void print_partitions(Fairshare__V1__Partition *const *partitions, size_t count)
{
    if (count == 0) {
        puts("There are no partitions yet; see fsctl help partition add");
    }
    table_print(table_add_rows(table_create(), partitions, count, fill_partition));
}

static void print_partition_list(const void *response)
{
    const Fairshare__V1__ListPartitionsResponse *list = response;
    print_partitions(list->partitions, list->n_partitions);
}

static const Parameter partition_options[] = {
    {"--gpus N", VALUE_COUNT, "edit.capacity.gpus", OPTIONAL, "Its GPUs."},
    {"--memory SIZE", VALUE_MEMORY, "edit.capacity.memory_mib", OPTIONAL,
     "Its memory, such as 2T. Not counted if none is given."},
    {"--nodes N", VALUE_COUNT, "edit.capacity.nodes", OPTIONAL,
     "Its nodes. Not counted if none is given."},
    RESOURCE_OPTION("edit.capacity.named",
                    "What else a pool has, such as gpu:a100=8 or fpga=2. May be repeated. It "
                    "replaces all types of that resource, and 0 removes it."),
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
    {"--weight NAME=W", VALUE_WEIGHTS, "edit.weights.named", OPTIONAL,
     "What one of any resource or type is billed as, such as gpu:a100=8. May be repeated. It adds "
     "to the weight of all GPUs, and 0 removes it."},
    {"--combine-weights HOW", VALUE_TEXT, "edit.weights.combine", OPTIONAL,
     "sum adds the weighted terms up, as at first. With max the largest counts, as under Slurm's "
     "MAX_TRES."},
    {"--max-time LENGTH", VALUE_DURATION, "edit.max_time", OPTIONAL,
     "The longest time limit, or 0 for any."},
    {"--tier N", VALUE_INTEGER, "edit.tier", OPTIONAL,
     "Where partitions share nodes or licences, jobs of a higher tier go first; at first 0."},
    {"--set KEY=VALUE", VALUE_SETTING, "edit.settings", OPTIONAL,
     "Override an order or backfill setting. KEY= goes back to the site's."},
    {0},
};

/* ---- Classes ---- */

static void fill_class(Table *table, const void *item)
{
    const Fairshare__V1__JobClass *job_class = item;
    table_add_cell(table, "CLASS", 0, job_class->name);
    table_add_count(table, "TIER", 0, job_class->tier);
    table_add_cell(table, "CHARGE FACTOR", COLUMN_RIGHT, job_class->charge_factor);
    table_add_number(table, "MAX TIME", COLUMN_IF_USED, display_duration(job_class->max_time));
    table_add_count(table, "MAX VALUE", COLUMN_IF_USED, job_class->max_value);
    table_add_count(table, "RUNNING", COLUMN_OPTIONAL, job_class->running_jobs);
    table_add_count(table, "PENDING", COLUMN_OPTIONAL, job_class->pending_jobs);
    table_add_names(table, "PROJECTS", COLUMN_IF_USED, job_class->access->projects,
                    job_class->access->n_projects);
    table_add_names(table, "USERS", COLUMN_IF_USED, job_class->access->users,
                    job_class->access->n_users);
    table_add_count(table, "OTHERS ALLOWED", COLUMN_IF_USED, job_class->hidden_access_entries);
}

static bool run_class_change(Session *session, Arguments *arguments, Error *error)
{
    json_t *edit = json_object_get(arguments->json, "edit");
    if (json_object_del(edit, "allow_all") == 0) {
        if (json_object_get(edit, "access") != NULL) {
            return FAIL_USAGE(session, error, "give --allow-all or a list, not both");
        }
        json_object_set_new(edit, "access", json_object());
    }
    return command_call(session, arguments, error);
}

static const Parameter class_options[] = {
    {"--tier N", VALUE_INTEGER, "edit.tier", OPTIONAL,
     "Jobs of a higher tier go first; at first 0."},
    {"--charge-factor F", VALUE_FRACTION_OR_NONE, "edit.charge_factor", OPTIONAL,
     "What its jobs' widths are multiplied by. With none, as at first, it is the factor that the "
     "resource manager states, or else 1."},
    {"--max-time LENGTH", VALUE_DURATION, "edit.max_time", OPTIONAL,
     "The longest time limit, or 0 for any."},
    {"--max-value N", VALUE_COUNT, "edit.max_value", OPTIONAL,
     "The most value that a job can stand to lose, or 0 for any. A curve that falls further is "
     "scaled down."},
    {"--allow-projects P,...", VALUE_NAMES, "edit.access.projects", OPTIONAL,
     "Open it only to these projects, and to --allow-users."},
    {"--allow-users U,...", VALUE_NAMES, "edit.access.users", OPTIONAL,
     "Open it only to these users, and to --allow-projects."},
    {0},
};

static const Parameter class_name[] = {
    {"NAME", VALUE_TEXT, "name", REQUIRED, "The class."},
    {0},
};

/* ---- Domains ---- */

static void fill_domain(Table *table, const void *item)
{
    const Fairshare__V1__Domain *domain = item;
    table_add_cell(table, "DOMAIN", 0, domain->name);
    table_add_count(table, "WIDTH", 0, domain->width);
    table_add_names(table, "PARTITIONS", 0, domain->partitions, domain->n_partitions);
    add_settings(table, "SETTINGS", COLUMN_IF_USED, domain->settings, domain->n_settings);
}

static const Parameter domain_name[] = {
    {"NAME", VALUE_TEXT, "name", REQUIRED, "The domain."},
    {0},
};

static const Parameter settings[] = {
    {"--set KEY=VALUE", VALUE_SETTING, "settings", OPTIONAL,
     "Override a recovery, allocation or jeopardy setting. KEY= goes back to the site's."},
    {0},
};

const Command partition_commands[] = {
    {
        .name = "partition list",
        .summary = "List the partitions, with what is in use and available.",
        .examples = "fsctl partition list\n",
        .request = REQUEST(list_partitions),
        .print = print_partition_list,
    },
    {
        .name = "partition add",
        .summary = "Add a partition: a pool of cores, or a set of nodes.",
        .examples = "fsctl partition add batch --cores 1024 --max-time 2d\n"
                    "fsctl partition add gpu --cores 64 --gpus 8 --core-weight 1 --gpu-weight 16\n"
                    "fsctl partition add cpu\n",
        .parameters = {PARAMETERS({"NAME", VALUE_TEXT, "name", REQUIRED,
                                   "Its name, unique across clusters."},
                                  {"--cores N", VALUE_COUNT, "edit.capacity.cores", OPTIONAL,
                                   "The cores of a pool. Without them it is a set of nodes; see "
                                   "fsctl help node add."},
                                  {"--cluster NAME", VALUE_TEXT, "cluster", OPTIONAL,
                                   "Its cluster, which is created if new."},
                                  {"--domain NAME", VALUE_TEXT, "domain", OPTIONAL,
                                   "Its domain, if not the default."}),
                       partition_options},
        .request = REQUEST(add_partition),
        .done = "Added partition",
    },
    {
        .name = "partition change",
        .summary = "Change a partition's capacity, weights or settings.",
        .examples = "fsctl partition change batch --available-cores 960\n"
                    "fsctl partition change batch --set order.policy=fifo\n",
        .parameters =
            {PARAMETERS({"NAME", VALUE_TEXT, "name", OPTIONAL,
                         "The partition, if not the only or default one."},
                        {"--cores N", VALUE_COUNT, "edit.capacity.cores", OPTIONAL,
                         "The cores of a pool. 0 makes it a set of nodes, if no job runs in it."}),
             partition_options},
        .needs_an_option = true,
        .request = REQUEST(change_partition),
        .done = "Changed partition",
    },
    {
        .name = "partition move",
        .summary = "Move a partition to another domain or cluster.",
        .details = "No job may be running in it. If the cluster changes, none may be pending, and "
                   "it may have no nodes.",
        .examples = "fsctl partition move gpu --domain accelerators\n",
        .parameters = {PARAMETERS(
            {"NAME", VALUE_TEXT, "name", OPTIONAL,
             "The partition, if not the only or default one."},
            {"--domain NAME", VALUE_TEXT, "domain", OPTIONAL, "The new domain."},
            {"--cluster NAME", VALUE_TEXT, "cluster", OPTIONAL, "The new cluster."})},
        .needs_an_option = true,
        .request = REQUEST(move_partition),
        .done = "Moved partition",
    },
    {
        .name = "partition remove",
        .summary = "Remove a partition, and keep its history.",
        .details = "Its nodes are removed too, unless they are in another partition.",
        .examples = "fsctl partition remove gpu\n",
        .parameters = {PARAMETERS(
            {"NAME", VALUE_TEXT, "name", REQUIRED, "A partition with no jobs."})},
        .request = REQUEST(remove_partition),
        .done = "Removed partition",
    },
    {
        .name = "class list",
        .summary = "List the classes.",
        .examples = "fsctl class list\n",
        .request = REQUEST(list_classes),
        .list = {"classes", .fill_row = fill_class},
    },
    {
        .name = "class add",
        .summary = "Add a class of job, such as a quality of service.",
        .examples = "fsctl class add express --tier 1 --charge-factor 2 --max-time 1h\n"
                    "fsctl class add scavenge --tier -1 --charge-factor 0\n",
        .parameters = {class_name, class_options},
        .request = REQUEST(add_class),
        .done = "Added class",
    },
    {
        .name = "class change",
        .summary = "Change a class.",
        .details = "Giving either list of who may use it replaces both.",
        .examples = "fsctl class change express --allow-projects physics --allow-users ada\n",
        .parameters = {class_name, class_options,
                       PARAMETERS({"--allow-all", VALUE_NONE, "edit.allow_all", OPTIONAL,
                                   "Open it to everybody."})},
        .needs_an_option = true,
        .request = REQUEST(change_class),
        .run = run_class_change,
        .done = "Changed class",
    },
    {
        .name = "class remove",
        .summary = "Remove a class, and keep its history.",
        .examples = "fsctl class remove scavenge\n",
        .parameters = {class_name},
        .request = REQUEST(remove_class),
        .done = "Removed class",
    },
    {
        .name = "domain list",
        .summary = "List the domains.",
        .examples = "fsctl domain list\n",
        .request = REQUEST(list_domains),
        .list = {"domains", .fill_row = fill_domain},
    },
    {
        .name = "domain add",
        .summary = "Add a domain: partitions that are accounted together.",
        .details = "Projects and users are common to all domains. Values, usage, shares and rates "
                   "are kept for each.",
        .examples = "fsctl domain add accelerators\n",
        .parameters = {domain_name, settings},
        .request = REQUEST(add_domain),
        .done = "Added domain",
    },
    {
        .name = "domain change",
        .summary = "Change a domain's settings.",
        .examples = "fsctl domain change accelerators --set recovery.user_rate=8\n",
        .parameters = {domain_name, settings},
        .needs_an_option = true,
        .request = REQUEST(change_domain),
        .done = "Changed domain",
    },
    {
        .name = "domain remove",
        .summary = "Remove a domain without partitions; keep its history.",
        .examples = "fsctl domain remove accelerators\n",
        .parameters = {domain_name},
        .request = REQUEST(remove_domain),
        .done = "Removed domain",
    },
    {0},
};

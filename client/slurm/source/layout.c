#include "client/slurm/source/layout.h"

#include <unistd.h>

#include "client/slurm/source/controller.h"
#include "client/slurm/source/fields.h"
#include "client/slurm/source/versions.h"
#include "lib/common/amount.h"

/* Bits of AccountingStorageEnforce, which the public headers leave out. */
#define ENFORCE_ASSOCIATIONS 1
#define NO_PARTITION SIZE_MAX

typedef struct {
    slurm_conf_t *settings;
    partition_info_msg_t *partitions;
    node_info_msg_t *nodes;
} Replies;

static int64_t sum_of_tres_weights(const char *list)
{
    int64_t sum = 0;
    for (const char *sign = list; sign != NULL && (sign = strchr(sign, '=')) != NULL; sign++) {
        sum += llabs(strtoll(sign + 1, NULL, 10));
    }
    return sum;
}

static Weights read_weights(const Replies *replies)
{
    const slurm_conf_t *settings = replies->settings;
    uint16_t flags = settings->priority_flags;
    int64_t tres = sum_of_tres_weights(settings->priority_weight_tres);
    int64_t partition_factor = 1;
    for (uint32_t i = 0; i < replies->partitions->record_count; i++) {
        if (flags & PRIORITY_FLAGS_NO_NORMAL_PART) {
            const partition_info_t *partition = &replies->partitions->partition_array[i];
            partition_factor = amount_max(partition_factor, partition->priority_job_factor);
        }
    }
    Weights weights = {
        .normalized = tres + settings->priority_weight_age + settings->priority_weight_fs +
                      settings->priority_weight_js +
                      settings->priority_weight_part * partition_factor,
        .is_unbounded = tres > 0 && (flags & PRIORITY_FLAGS_NO_NORMAL_TRES),
    };
    if (flags & PRIORITY_FLAGS_NO_NORMAL_ASSOC) {
        weights.per_association_priority = settings->priority_weight_assoc;
    } else {
        weights.normalized += settings->priority_weight_assoc;
    }
    if (flags & PRIORITY_FLAGS_NO_NORMAL_QOS) {
        weights.per_qos_priority = settings->priority_weight_qos;
    } else {
        weights.normalized += settings->priority_weight_qos;
    }
    return weights;
}

static bool mentions(const char *setting, const char *word)
{
    return setting != NULL && strstr(setting, word) != NULL;
}

static void read_settings(Layout *layout, const Replies *replies)
{
    const slurm_conf_t *settings = replies->settings;
    layout->cluster = field_first(&layout->arena, settings->cluster_name);
    layout->priority_type = field_first(&layout->arena, settings->priority_type);
    if (settings->site_factor_plugin != NULL && !mentions(settings->site_factor_plugin, "none")) {
        layout->site_factor_plugin = field_first(&layout->arena, settings->site_factor_plugin);
    }
    layout->weights = read_weights(replies);
    layout->min_job_age = settings->min_job_age;
    layout->has_accounting = mentions(settings->accounting_storage_type, "slurmdbd");
    layout->enforces_associations = settings->accounting_storage_enforce & ENFORCE_ASSOCIATIONS;
    layout->accounts_for_gpus = mentions(settings->accounting_storage_tres, "gres/gpu");
    layout->hides_jobs = settings->private_data & PRIVATE_DATA_JOBS;
    layout->priority_only_rises = settings->priority_flags & PRIORITY_FLAGS_INCR_ONLY;
    layout->is_privileged = geteuid() == 0 || geteuid() == settings->slurm_user_id;
}

/* Until the pools are made, a partition's `pool` is the first partition that it is merged with. */
static void merge(Layout *layout, size_t one, size_t other)
{
    size_t left = layout->partitions.items[one].pool;
    size_t right = layout->partitions.items[other].pool;
    for (size_t i = 0; left != right && i < layout->partitions.count; i++) {
        size_t *pool = &layout->partitions.items[i].pool;
        if (*pool == left || *pool == right) {
            *pool = left < right ? left : right;
        }
    }
}

/* `owners` has a partition for each node. `ranges` is pairs of node indexes, ended by -1. */
static void claim_nodes(Layout *layout, size_t partition, const int32_t *ranges, size_t *owners,
                        uint32_t node_count)
{
    for (; ranges != NULL && ranges[0] >= 0; ranges += 2) {
        for (int32_t node = ranges[0]; node <= ranges[1] && (uint32_t)node < node_count; node++) {
            if (owners[node] != NO_PARTITION) {
                merge(layout, owners[node], partition);
            }
            owners[node] = partition;
        }
    }
}

static void make_pools(Layout *layout)
{
    for (size_t i = 0; i < layout->partitions.count; i++) {
        SlurmPartition *partition = &layout->partitions.items[i];
        const SlurmPartition *first = &layout->partitions.items[partition->pool];
        if (first == partition) {
            partition->pool = layout->pools.count;
            ARRAY_PUSH(layout->pools, (Pool){.name = partition->name});
            continue;
        }
        partition->pool = first->pool;
        Pool *pool = &layout->pools.items[first->pool];
        size_t size = strlen(pool->name) + strlen(partition->name) + 2;
        char *name = arena_new(&layout->arena, size, 1);
        snprintf(name, size, "%s+%s", pool->name, partition->name);
        pool->name = name;
        pool->has_several_tiers |= partition->tier != first->tier;
    }
}

static void add_node(Size *size, const node_info_t *node, bool counts_memory)
{
    size->cores += node->cpus_efctv > 0 ? node->cpus_efctv : node->cpus;
    size->gpus += field_gpus(node->gres);
    size->memory_mib += counts_memory ? (int64_t)(node->real_memory - node->mem_spec_limit) : 0;
}

static bool takes_jobs(const node_info_t *node)
{
    uint32_t base = node->node_state & NODE_STATE_BASE;
    return base != NODE_STATE_DOWN && base != NODE_STATE_FUTURE &&
           (node->node_state & (NODE_STATE_DRAIN | NODE_STATE_FAIL)) == 0;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const partition_info_t *)left)->name, ((const partition_info_t *)right)->name);
}

static void read_pools(Layout *layout, const Replies *replies)
{
    uint32_t node_count = replies->nodes->record_count;
    size_t *owners = memory_new(node_count + 1, sizeof(*owners));
    for (uint32_t i = 0; i < node_count; i++) {
        owners[i] = NO_PARTITION;
    }
    partition_info_t *records = replies->partitions->partition_array;
    if (replies->partitions->record_count > 1) {
        qsort(records, replies->partitions->record_count, sizeof(*records), compare_names);
    }
    for (size_t i = 0; i < replies->partitions->record_count; i++) {
        SlurmPartition partition = {arena_copy_text(&layout->arena, records[i].name), i,
                                    records[i].priority_tier};
        ARRAY_PUSH(layout->partitions, partition);
        claim_nodes(layout, i, records[i].node_inx, owners, node_count);
    }
    make_pools(layout);

    bool counts_memory = version_allocates_memory(replies->settings);
    for (uint32_t i = 0; i < node_count; i++) {
        const node_info_t *node = &replies->nodes->node_array[i];
        if (owners[i] >= layout->partitions.count || node->name == NULL) {
            continue;
        }
        Pool *pool = &layout->pools.items[layout->partitions.items[owners[i]].pool];
        add_node(&pool->capacity, node, counts_memory);
        if (takes_jobs(node)) {
            add_node(&pool->available, node, counts_memory);
        }
    }
    free(owners);
}

bool layout_read(Layout *layout, Error *error)
{
    Replies replies = {0};
    uint16_t shown = SHOW_ALL | SHOW_LOCAL;
    bool is_read = slurm_load_ctl_conf(0, &replies.settings) == SLURM_SUCCESS &&
                   slurm_load_partitions(0, &replies.partitions, shown) == SLURM_SUCCESS &&
                   slurm_load_node(0, &replies.nodes, shown) == SLURM_SUCCESS;
    if (is_read) {
        layout_free(layout);
        read_settings(layout, &replies);
        read_pools(layout, &replies);
    } else {
        controller_fail(error, "read Slurm's settings");
    }
    version_free_settings(replies.settings);
    slurm_free_partition_info_msg(replies.partitions);
    slurm_free_node_info_msg(replies.nodes);
    return is_read;
}

const SlurmPartition *layout_partition(const Layout *layout, const char *name)
{
    for (size_t i = 0; i < layout->partitions.count; i++) {
        if (strcmp(layout->partitions.items[i].name, name) == 0) {
            return &layout->partitions.items[i];
        }
    }
    return NULL;
}

static bool has_room(const Pool *pool, Size size)
{
    return size.cores <= pool->available.cores && size.gpus <= pool->available.gpus &&
           (pool->capacity.memory_mib == 0 || size.memory_mib <= pool->available.memory_mib);
}

const char *layout_choose_partition(const Layout *layout, const SlurmJob *job)
{
    const char *names = job->phase == PHASE_PENDING ? job->partitions : "";
    while (*names != '\0') {
        size_t length = strcspn(names, ",");
        for (size_t i = 0; i < layout->partitions.count; i++) {
            const SlurmPartition *partition = &layout->partitions.items[i];
            if (strncmp(partition->name, names, length) == 0 && partition->name[length] == '\0' &&
                has_room(&layout->pools.items[partition->pool], job->size)) {
                return partition->name;
            }
        }
        names += length + (names[length] == ',');
    }
    return job->partition;
}

bool layout_check_visible(const Layout *layout, Error *error)
{
    return !layout->hides_jobs || layout->is_privileged ||
           FAIL(error, ERROR_PERMISSION_DENIED,
                "PrivateData hides Slurm's jobs from this user; run as root or SlurmUser");
}

void layout_free(Layout *layout)
{
    ARRAY_FREE(layout->partitions);
    ARRAY_FREE(layout->pools);
    arena_free(&layout->arena);
    *layout = (Layout){0};
}

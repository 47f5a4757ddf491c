#include "client/bridges/slurm/libslurm/cluster_config.h"

#include <unistd.h>

#include "client/bridges/slurm/libslurm/controller.h"
#include "client/bridges/slurm/libslurm/fields.h"
#include "client/bridges/slurm/libslurm/versions.h"
#include "lib/common/amount.h"

/* A bit of AccountingStorageEnforce, which the public headers leave out. */
#define ENFORCE_ASSOCIATIONS 1
#define NO_PARTITION SIZE_MAX

typedef struct {
    slurm_conf_t *settings;
    partition_info_msg_t *partitions;
    node_info_msg_t *nodes;
} ControllerReplies;

static int64_t sum_of_tres_weights(const char *list)
{
    int64_t sum = 0;
    for (const char *sign = list; sign != NULL && (sign = strchr(sign, '=')) != NULL; sign++) {
        sum += llabs(strtoll(sign + 1, NULL, 10));
    }
    return sum;
}

static Weights read_weights(const ControllerReplies *replies)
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

static bool setting_contains(const char *setting, const char *word)
{
    return setting != NULL && strstr(setting, word) != NULL;
}

static void read_settings(ClusterConfig *config, const ControllerReplies *replies)
{
    Layout *layout = &config->layout;
    const slurm_conf_t *settings = replies->settings;
    layout->cluster = field_first(&layout->arena, settings->cluster_name);
    config->priority_type = field_first(&layout->arena, settings->priority_type);
    if (settings->site_factor_plugin != NULL &&
        !setting_contains(settings->site_factor_plugin, "none")) {
        config->site_factor_plugin = field_first(&layout->arena, settings->site_factor_plugin);
    }
    config->weights = read_weights(replies);
    layout->job_retention = settings->min_job_age;
    layout->has_accounting = setting_contains(settings->accounting_storage_type, "slurmdbd");
    config->enforces_associations = settings->accounting_storage_enforce & ENFORCE_ASSOCIATIONS;
    config->accounts_for_gpus = setting_contains(settings->accounting_storage_tres, "gres/gpu");
    config->hides_jobs = settings->private_data & PRIVATE_DATA_JOBS;
    config->priority_only_rises = settings->priority_flags & PRIORITY_FLAGS_INCR_ONLY;
    config->is_privileged = geteuid() == 0 || geteuid() == settings->slurm_user_id;
}

/* Until make_pools has run, a partition's `pool` is the index of the first partition that it has
 * been merged with. */
static void merge_partitions(Layout *layout, size_t one, size_t other)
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

/* Merges the partition with each earlier one that has one of its nodes. `owners` holds, for each
 * node, the latest partition that was seen to have it. `ranges` is the partition's nodes, as pairs
 * of first and last index, ended by -1. */
static void merge_by_shared_nodes(Layout *layout, size_t partition, const int32_t *ranges,
                                  size_t *owners, uint32_t node_count)
{
    for (; ranges != NULL && ranges[0] >= 0; ranges += 2) {
        for (int32_t node = ranges[0]; node <= ranges[1] && (uint32_t)node < node_count; node++) {
            if (owners[node] != NO_PARTITION) {
                merge_partitions(layout, owners[node], partition);
            }
            owners[node] = partition;
        }
    }
}

static void make_pools(Layout *layout)
{
    ARRAY_FOREACH(ManagerPartition, partition, layout->partitions) {
        const ManagerPartition *first = &layout->partitions.items[partition->pool];
        if (first == partition) {
            partition->pool = layout->pools.count;
            ARRAY_PUSH(layout->pools, (NodePool){.name = partition->name});
            continue;
        }
        partition->pool = first->pool;
        NodePool *pool = &layout->pools.items[first->pool];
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

static bool node_accepts_jobs(const node_info_t *node)
{
    uint32_t base = node->node_state & NODE_STATE_BASE;
    return base != NODE_STATE_DOWN && base != NODE_STATE_FUTURE &&
           (node->node_state & (NODE_STATE_DRAIN | NODE_STATE_FAIL)) == 0;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const partition_info_t *)left)->name, ((const partition_info_t *)right)->name);
}

static void read_pools(Layout *layout, const ControllerReplies *replies)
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
        ManagerPartition partition = {arena_copy_text(&layout->arena, records[i].name), i,
                                      records[i].priority_tier};
        ARRAY_PUSH(layout->partitions, partition);
        merge_by_shared_nodes(layout, i, records[i].node_inx, owners, node_count);
    }
    make_pools(layout);

    bool counts_memory = version_allocates_memory(replies->settings);
    for (uint32_t i = 0; i < node_count; i++) {
        const node_info_t *node = &replies->nodes->node_array[i];
        if (owners[i] >= layout->partitions.count || node->name == NULL) {
            continue;
        }
        NodePool *pool = &layout->pools.items[layout->partitions.items[owners[i]].pool];
        add_node(&pool->capacity, node, counts_memory);
        if (node_accepts_jobs(node)) {
            add_node(&pool->available, node, counts_memory);
        }
    }
    free(owners);
}

bool cluster_config_read(ClusterConfig *config, Error *error)
{
    ControllerReplies replies = {0};
    uint16_t shown = SHOW_ALL | SHOW_LOCAL;
    bool is_read = slurm_load_ctl_conf(0, &replies.settings) == SLURM_SUCCESS &&
                   slurm_load_partitions(0, &replies.partitions, shown) == SLURM_SUCCESS &&
                   slurm_load_node(0, &replies.nodes, shown) == SLURM_SUCCESS;
    if (is_read) {
        layout_free(&config->layout);
        *config = (ClusterConfig){0};
        read_settings(config, &replies);
        read_pools(&config->layout, &replies);
    } else {
        fail_in_libslurm(error, "read Slurm's settings");
    }
    version_free_settings(replies.settings);
    slurm_free_partition_info_msg(replies.partitions);
    slurm_free_node_info_msg(replies.nodes);
    return is_read;
}

bool cluster_config_check_access(const ClusterConfig *config, Error *error)
{
    return !config->hides_jobs || config->is_privileged ||
           FAIL(error, ERROR_PERMISSION_DENIED,
                "PrivateData hides Slurm's jobs from this user; run as root or SlurmUser");
}

bool cluster_config_read_qos(QosList *list, Error *error)
{
    assoc_mgr_info_request_msg_t request = {.flags = ASSOC_MGR_INFO_FLAG_QOS};
    assoc_mgr_info_msg_t *reply = NULL;
    if (slurm_load_assoc_mgr_info(&request, &reply) != SLURM_SUCCESS || reply == NULL) {
        return fail_in_libslurm(error, "read Slurm's QOS");
    }
    qos_list_free(list);
    if (reply->qos_list != NULL) {
        SLURM_LIST_FOREACH(const slurmdb_qos_rec_t, record, reply->qos_list) {
            Qos qos = {arena_copy_text(&list->arena, record->name),
                       field_usage_factor(record->usage_factor)};
            ARRAY_PUSH(list->all, qos);
        }
    }
    slurm_free_assoc_mgr_info_msg(reply);
    return true;
}

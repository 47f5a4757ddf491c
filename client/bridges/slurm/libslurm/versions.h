/* libslurm's headers, and all that differs between their versions from 22.05 to 26.05. Include this
 * file instead of those headers. */
#pragma once

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurmdb.h>

#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(22, 5, 0)
#error "the bridge needs Slurm 22.05 or later"
#endif

/* Slurm has renamed its list and iterator types, but the struct tags have stayed. */
typedef struct xlist SlurmList;
typedef struct listIterator SlurmIterator;

/* Points `item` at each item of the list in turn. The outer loop runs once, to free the iterator.
 */
#define SLURM_LIST_FOREACH(type, item, list)                                                       \
    for (SlurmIterator *each = slurm_list_iterator_create(list); each != NULL;                     \
         slurm_list_iterator_destroy(each), each = NULL)                                           \
        for (type * item; (item = slurm_list_next(each)) != NULL;)

/* libslurm exports this function, but its public headers leave it out. */
void slurm_free_stats_response_msg(stats_info_response_msg_t *msg);

/* A number by which parents sort before their children. `index` is the record's position in the
 * reply, which newer versions give in that order. */
static inline uint32_t version_tree_position(const slurmdb_assoc_rec_t *record, size_t index)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 0)
    (void)record;
    return (uint32_t)index;
#else
    (void)index;
    return record->lft;
#endif
}

/* The query for every QOS, including the deleted ones. */
static inline slurmdb_qos_cond_t version_any_qos(void)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 11, 0)
    return (slurmdb_qos_cond_t){.flags = QOS_COND_FLAG_WITH_DELETED};
#else
    return (slurmdb_qos_cond_t){.with_deleted = 1};
#endif
}

static inline bool version_allocates_memory(const slurm_conf_t *settings)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
    return settings->select_type_param & SELECT_MEMORY;
#else
    return settings->select_type_param & CR_MEMORY;
#endif
}

static inline void version_set_job_id(job_desc_msg_t *change, uint32_t number)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
    change->step_id.job_id = number;
#else
    change->job_id = number;
#endif
}

static inline void version_free_settings(slurm_conf_t *settings)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
    slurm_free_conf(settings);
#else
    slurm_free_ctl_conf(settings);
#endif
}

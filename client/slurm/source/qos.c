#include "client/slurm/source/qos.h"

#include <math.h>
#include <strings.h>

#include "client/slurm/source/controller.h"
#include "client/slurm/source/versions.h"

enum {
    MILLION = 1000000,
};

Fraction qos_fraction(double factor)
{
    /* Slurm marks a factor that is unset or cleared with a number near 2^32. */
    if (factor >= 0 && factor < NO_VAL) {
        return fraction_make((uint64_t)llround(factor * MILLION), MILLION);
    }
    return FRACTION_ONE;
}

static void add_records(QosList *list, SlurmList *records)
{
    SlurmIterator *each = slurm_list_iterator_create(records);
    for (const slurmdb_qos_rec_t *record; (record = slurm_list_next(each)) != NULL;) {
        Qos qos = {arena_copy_text(&list->arena, record->name), qos_fraction(record->usage_factor)};
        ARRAY_PUSH(list->all, qos);
    }
    slurm_list_iterator_destroy(each);
}

bool qos_read(QosList *list, Error *error)
{
    assoc_mgr_info_request_msg_t request = {.flags = ASSOC_MGR_INFO_FLAG_QOS};
    assoc_mgr_info_msg_t *reply = NULL;
    if (slurm_load_assoc_mgr_info(&request, &reply) != SLURM_SUCCESS || reply == NULL) {
        return controller_fail(error, "read Slurm's QOS");
    }
    qos_free(list);
    if (reply->qos_list != NULL) {
        add_records(list, reply->qos_list);
    }
    slurm_free_assoc_mgr_info_msg(reply);
    return true;
}

const Qos *qos_find(const QosList *list, const char *name)
{
    for (size_t i = 0; i < list->all.count; i++) {
        if (strcmp(list->all.items[i].name, name) == 0) {
            return &list->all.items[i];
        }
    }
    return NULL;
}

static bool concerns(const FactorChange *change, const char *name)
{
    static const char key[] = "name='";
    size_t length = strlen(name);
    for (const char *at = strstr(change->subject, key); at != NULL; at = strstr(at, key)) {
        at += strlen(key);
        if (strncasecmp(at, name, length) == 0 && at[length] == '\'') {
            return true;
        }
    }
    return strcasecmp(change->subject, name) == 0;
}

bool qos_factor_at(const QosList *list, const FactorChanges *changes, const char *name,
                   int64_t time, Fraction *factor)
{
    const FactorChange *in_force = NULL;
    bool has_changed_since = false;
    for (size_t i = 0; i < changes->count; i++) {
        const FactorChange *change = &changes->items[i];
        if (!concerns(change, name)) {
            continue;
        }
        if (change->time > time) {
            has_changed_since = true;
        } else if (in_force == NULL || change->id > in_force->id) {
            in_force = change;
        }
    }
    /* The controller may know of a change that is newer than the transactions. */
    const Qos *present = qos_find(list, name);
    if (present != NULL && !has_changed_since) {
        *factor = present->usage_factor;
        return true;
    }
    /* "normal" is there from the start, with 1 and without a transaction. */
    *factor = in_force != NULL ? in_force->usage_factor : FRACTION_ONE;
    return in_force != NULL || strcmp(name, "normal") == 0;
}

void qos_free(QosList *list)
{
    ARRAY_FREE(list->all);
    arena_free(&list->arena);
    *list = (QosList){0};
}

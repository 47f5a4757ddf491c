#include "client/bridges/core/site.h"

#include <strings.h>
#include <uthash.h>

#include "client/bridges/core/service.h"
#include "lib/common/units.h"

/* A partition, class, account or usage factor that the daemon should have. */
typedef struct {
    Site *site;
    const char *name; /* in the daemon; NULL until set_name */
    bool is_known;    /* false until the daemon has answered, and after site_mark_stale */
    bool was_refused;
    UT_hash_handle hh;
} SiteEntry;

struct Site {
    DaemonClient *daemon;
    const Source *source;
    SiteEntry *entries; /* a uthash table; see get_entry */
    const char *domain; /* where shares are set: the first existing partition's, or NULL */
    bool was_denied;    /* the daemon has denied the bridge the right to add something */
    Arena arena;
};

Site *site_create(DaemonClient *daemon, const Source *source)
{
    Site *site = memory_new(1, sizeof(*site));
    *site = (Site){.daemon = daemon, .source = source};
    return site;
}

void site_free(Site *site)
{
    site_forget(site);
    free(site);
}

void site_forget(Site *site)
{
    HASH_CLEAR(hh, site->entries);
    arena_free(&site->arena);
    site->domain = NULL;
}

void site_mark_stale(Site *site)
{
    for (SiteEntry *entry = site->entries; entry != NULL; entry = entry->hh.next) {
        entry->is_known = false;
    }
}

/* Finds the entry by its kind and two names, or adds one that is not known yet. Only a name that is
 * too long for the daemon is truncated. */
static SiteEntry *get_entry(Site *site, const char *kind, const char *name, const char *detail)
{
    Sentence key = sentence_format("%s\n%.250s\n%.250s", kind, name, detail);
    SiteEntry *entry = NULL;
    HASH_FIND_STR(site->entries, key.text, entry);
    if (entry == NULL) {
        entry = arena_new(&site->arena, 1, sizeof(*entry));
        entry->site = site;
        const char *text = arena_copy_text(&site->arena, key.text);
        HASH_ADD_KEYPTR(hh, site->entries, text, (unsigned)strlen(text), entry);
    }
    return entry;
}

/* An unchanged name keeps its address, as JobTarget promises. */
static void set_name(SiteEntry *entry, const char *name)
{
    if (entry->name == NULL || strcmp(entry->name, name) != 0) {
        entry->name = arena_copy_text(&entry->site->arena, name);
    }
}

/* A refusal does not stop the other requests. A bridge without the right to add things is denied
 * every request, even for things that exist. So only the first denial is logged. */
static bool record_reply(void *subject, const void *response, const Error *refusal)
{
    SiteEntry *entry = subject;
    entry->is_known = true;
    entry->was_refused = response == NULL && refusal->code != ERROR_ALREADY_EXISTS;
    if (entry->was_refused && refusal->code != ERROR_PERMISSION_DENIED) {
        log_line("cannot add '%s': %s", entry->name, refusal->message);
    } else if (entry->was_refused && !entry->site->was_denied) {
        entry->site->was_denied = true;
        log_line("may not add accounts or classes such as '%s', so add any that fairshared lacks "
                 "with fsctl: %s",
                 entry->name, refusal->message);
    }
    return true;
}

/* Does not repeat a request that the daemon has refused. */
static bool send_request(SiteEntry *entry, const char *name, const ProtobufCMessage *request,
                         Error *error)
{
    if (entry->is_known && entry->was_refused) {
        return true;
    }
    set_name(entry, name);
    return daemon_send(entry->site->daemon, request, record_reply, entry, error);
}

/* ---- Projects and users ---- */

static bool add_association(Site *site, const Association *association, Error *error)
{
    SiteEntry *entry = get_entry(site, "account", association->account, association->user);
    if (entry->is_known) {
        return true;
    }
    Fairshare__V1__AccountEdit account = FAIRSHARE__V1__ACCOUNT_EDIT__INIT;
    account.domain = (char *)(site->domain != NULL ? site->domain : "");
    if (association->shares >= 0) {
        account.shares_change_case = FAIRSHARE__V1__ACCOUNT_EDIT__SHARES_CHANGE_SHARES;
        account.shares = association->shares;
    }
    if (association->user[0] == '\0') {
        Fairshare__V1__AddProjectRequest project = FAIRSHARE__V1__ADD_PROJECT_REQUEST__INIT;
        project.name = (char *)association->account;
        project.parent = (char *)association->parent;
        project.account = &account;
        return send_request(entry, project.name, &project.base, error);
    }
    Fairshare__V1__AddUserRequest user = FAIRSHARE__V1__ADD_USER_REQUEST__INIT;
    user.name = (char *)association->user;
    user.project = (char *)association->account;
    user.account = &account;
    return send_request(entry, user.name, &user.base, error);
}

bool site_update_accounts(Site *site, Error *error)
{
    const Accounts *accounts = site->source->accounts;
    for (size_t i = 0; i < accounts->associations.count; i++) {
        if (!add_association(site, &accounts->associations.items[i], error)) {
            return false;
        }
    }
    return daemon_await_replies(site->daemon, error);
}

/* ---- Partitions ---- */

/* Whether two names joined by "+" have a part in common. */
static bool names_overlap(const char *left, const char *right)
{
    for (const char *one = left; *one != '\0'; one += *one == '+') {
        size_t length = strcspn(one, "+");
        for (const char *other = right; *other != '\0'; other += *other == '+') {
            size_t other_length = strcspn(other, "+");
            if (length == other_length && strncmp(one, other, length) == 0) {
                return true;
            }
            other += other_length;
        }
        one += length;
    }
    return false;
}

static bool is_name_of_pool(const Layout *layout, const char *name)
{
    for (size_t i = 0; layout != NULL && i < layout->pools.count; i++) {
        if (strcmp(layout->pools.items[i].name, name) == 0) {
            return true;
        }
    }
    return false;
}

/* Finds the daemon's partition for the pool called `name`. A partition with exactly that name is
 * best. Otherwise the pool adopts one that shares a part of its name, as `batch+short` adopts
 * `batch`, unless another pool has exactly that partition's name.
 *
 * Returns the index, or the length of the list if there is none. `taken` marks the partitions that
 * other pools have adopted. `taken` and `layout` may be NULL. */
static size_t find_partition(const PartitionList *list, const char *cluster, const Layout *layout,
                             const bool *taken, const char *name)
{
    size_t found = list->n_partitions;
    for (size_t i = list->n_partitions; i-- > 0;) {
        const Fairshare__V1__Partition *partition = list->partitions[i];
        if (strcmp(partition->cluster, cluster) != 0 || (taken != NULL && taken[i])) {
            continue;
        }
        if (strcmp(partition->name, name) == 0) {
            return i;
        }
        if (names_overlap(partition->name, name) && !is_name_of_pool(layout, partition->name)) {
            found = i;
        }
    }
    return found;
}

/* Partition names are unique across clusters. So if `name` is in use, this gives CLUSTER+NAME. */
static const char *name_new_partition(Arena *arena, const PartitionList *list, const char *cluster,
                                      const char *name)
{
    for (size_t i = 0; i < list->n_partitions; i++) {
        if (strcmp(list->partitions[i]->name, name) == 0) {
            return arena_copy_text(arena, sentence_format("%s+%s", cluster, name).text);
        }
    }
    return name;
}

const char *site_name_missing_partition(Arena *arena, const PartitionList *list,
                                        const char *cluster, const Layout *layout,
                                        const NodePool *pool)
{
    bool exists = find_partition(list, cluster, layout, NULL, pool->name) < list->n_partitions;
    return exists ? NULL : name_new_partition(arena, list, cluster, pool->name);
}

Fairshare__V1__ResourcesEdit *size_to_edit(Arena *arena, Size size)
{
    Fairshare__V1__ResourcesEdit *edit = ARENA_MESSAGE(arena, resources_edit);
    edit->optional_cores_case = FAIRSHARE__V1__RESOURCES_EDIT__OPTIONAL_CORES_CORES;
    edit->optional_gpus_case = FAIRSHARE__V1__RESOURCES_EDIT__OPTIONAL_GPUS_GPUS;
    edit->optional_memory_mib_case = FAIRSHARE__V1__RESOURCES_EDIT__OPTIONAL_MEMORY_MIB_MEMORY_MIB;
    edit->optional_nodes_case = FAIRSHARE__V1__RESOURCES_EDIT__OPTIONAL_NODES_NODES;
    edit->cores = size.cores;
    edit->gpus = size.gpus;
    edit->memory_mib = size.memory_mib;
    edit->nodes = size.nodes;
    return edit;
}

static bool equals_size(const Fairshare__V1__Resources *resources, Size size)
{
    return resources != NULL && resources->cores == size.cores && resources->gpus == size.gpus &&
           resources->memory_mib == size.memory_mib && resources->nodes == size.nodes;
}

/* Gives the partition the pool's sizes. If `existing` is NULL, adds one with the pool's name. */
static bool add_or_resize_partition(DaemonClient *daemon, const NodePool *pool,
                                    const Fairshare__V1__Partition *existing, Error *error)
{
    Size capacity = pool->capacity;
    capacity.cores = capacity.cores > 0 ? capacity.cores : 1;
    Arena arena = {0};
    Fairshare__V1__PartitionEdit edit = FAIRSHARE__V1__PARTITION_EDIT__INIT;
    edit.capacity = size_to_edit(&arena, capacity);
    edit.available = size_to_edit(&arena, pool->available);
    bool is_done = true;
    if (existing == NULL) {
        Fairshare__V1__AddPartitionRequest add = FAIRSHARE__V1__ADD_PARTITION_REQUEST__INIT;
        add.name = (char *)pool->name;
        add.cluster = daemon_cluster(daemon);
        add.edit = &edit;
        is_done =
            daemon_call(daemon, &add.base, error) != NULL ||
            FAIL_IN(error, "cannot add partition '%s' to cluster '%s'", add.name, add.cluster);
    } else if (!equals_size(existing->capacity, capacity) ||
               !equals_size(existing->available, pool->available)) {
        Fairshare__V1__ChangePartitionRequest change =
            FAIRSHARE__V1__CHANGE_PARTITION_REQUEST__INIT;
        change.name = existing->name;
        change.edit = &edit;
        is_done = daemon_call(daemon, &change.base, error) != NULL;
    }
    arena_free(&arena);
    return is_done;
}

static void remember_partition(Site *site, const char *managers_name, const char *daemons_name)
{
    SiteEntry *entry = get_entry(site, "partition", managers_name, "");
    set_name(entry, daemons_name);
    entry->is_known = true;
}

bool site_update_partitions(Site *site, Error *error)
{
    PartitionList *list = DAEMON_ASK(site->daemon, list_partitions, error);
    if (list == NULL) {
        return false;
    }
    const Layout *layout = site->source->layout;
    const char *cluster = daemon_cluster(site->daemon);
    bool *taken = memory_new(list->n_partitions + 1, sizeof(*taken));
    bool is_updated = true;
    for (size_t i = 0; is_updated && i < layout->pools.count; i++) {
        NodePool pool = layout->pools.items[i];
        size_t index = find_partition(list, cluster, layout, taken, pool.name);
        const Fairshare__V1__Partition *existing =
            index < list->n_partitions ? list->partitions[index] : NULL;
        taken[index] = true;
        pool.name = existing != NULL ? existing->name
                                     : name_new_partition(&site->arena, list, cluster, pool.name);
        is_updated = add_or_resize_partition(site->daemon, &pool, existing, error);
        ARRAY_FOREACH(const ManagerPartition, partition, layout->partitions) {
            if (partition->pool == i) {
                remember_partition(site, partition->name, pool.name);
            }
        }
        if (existing != NULL && site->domain == NULL) {
            site->domain = arena_copy_text(&site->arena, existing->domain);
        }
    }
    free(taken);
    return is_updated;
}

/* ---- Classes ---- */

static Sentence name_of_class(const char *partition, const char *qos)
{
    return sentence_format("%s%s%s", partition, qos[0] != '\0' ? "/" : "", qos);
}

static bool add_class(Site *site, const char *partition, const char *qos, Fraction factor,
                      Error *error)
{
    Sentence name = name_of_class(partition, qos);
    ShortText text = units_format_fraction(factor);
    Fairshare__V1__JobClassEdit edit = FAIRSHARE__V1__JOB_CLASS_EDIT__INIT;
    edit.usage_factor = text.text;
    Fairshare__V1__AddClassRequest request = FAIRSHARE__V1__ADD_CLASS_REQUEST__INIT;
    request.name = name.text;
    request.edit = fraction_equal(factor, FRACTION_ONE) ? NULL : &edit;
    return send_request(get_entry(site, "class", partition, qos), name.text, &request.base, error);
}

static bool change_usage_factor(Site *site, const char *name, Fraction factor, Error *error)
{
    ShortText text = units_format_fraction(factor);
    Fairshare__V1__JobClassEdit edit = FAIRSHARE__V1__JOB_CLASS_EDIT__INIT;
    edit.usage_factor = text.text;
    Fairshare__V1__ChangeClassRequest request = FAIRSHARE__V1__CHANGE_CLASS_REQUEST__INIT;
    request.name = (char *)name;
    request.edit = &edit;
    return send_request(get_entry(site, "factor", name, text.text), name, &request.base, error);
}

/* Ignores letter case, as the daemon does when it looks for a class. */
static int compare_classes(const void *left, const void *right)
{
    return strcasecmp((*(Fairshare__V1__JobClass *const *)left)->name,
                      (*(Fairshare__V1__JobClass *const *)right)->name);
}

/* `classes` is sorted by name. */
static bool update_usage_factor(Site *site, const Fairshare__V1__ListClassesResponse *classes,
                                const char *partition, const Qos *qos, Error *error)
{
    Sentence name = name_of_class(partition, qos->name);
    const Fairshare__V1__JobClass *wanted = &(Fairshare__V1__JobClass){.name = name.text};
    Fairshare__V1__JobClass **found =
        bsearch(&wanted, classes->classes, classes->n_classes, sizeof(wanted), compare_classes);
    /* A class that is missing, or has no factor, bills as if its factor were 1. */
    bool has_factor = found != NULL && (*found)->usage_factor[0] != '\0';
    const char *current_factor = has_factor ? (*found)->usage_factor : "1";
    if (strcmp(current_factor, units_format_fraction(qos->usage_factor).text) == 0) {
        return true;
    }
    return found != NULL ? change_usage_factor(site, name.text, qos->usage_factor, error)
                         : add_class(site, partition, qos->name, qos->usage_factor, error);
}

bool site_update_classes(Site *site, Error *error)
{
    Fairshare__V1__ListClassesResponse *classes = DAEMON_ASK(site->daemon, list_classes, error);
    if (classes == NULL) {
        return false;
    }
    qsort(classes->classes, classes->n_classes, sizeof(*classes->classes), compare_classes);
    const Layout *layout = site->source->layout;
    const QosList *qos = site->source->qos;
    bool is_sent = true;
    for (size_t i = 0; is_sent && i < layout->partitions.count; i++) {
        const char *partition = layout->partitions.items[i].name;
        for (size_t j = 0; is_sent && j < qos->all.count; j++) {
            is_sent = update_usage_factor(site, classes, partition, &qos->all.items[j], error);
        }
    }
    return is_sent && daemon_await_replies(site->daemon, error);
}

/* ---- What one job needs ---- */

bool site_has_partition(Site *site, const ManagerJob *job)
{
    return get_entry(site, "partition", job->partition, "")->is_known;
}

bool site_has_member(Site *site, const ManagerJob *job)
{
    return get_entry(site, "account", job->account, job->user)->is_known;
}

/* For a job whose partition the manager no longer has. If the daemon lacks that partition too, it
 * is added with nothing available. */
static bool add_removed_partition(Site *site, const ManagerJob *job, Error *error)
{
    PartitionList *list = DAEMON_ASK(site->daemon, list_partitions, error);
    if (list == NULL) {
        return false;
    }
    const char *cluster = daemon_cluster(site->daemon);
    size_t index = find_partition(list, cluster, NULL, NULL, job->partition);
    bool exists = index < list->n_partitions;
    NodePool pool = {.name = exists
                                 ? list->partitions[index]->name
                                 : name_new_partition(&site->arena, list, cluster, job->partition)};
    bool is_answered = exists || add_or_resize_partition(site->daemon, &pool, NULL, error) ||
                       error->code != ERROR_UNAVAILABLE;
    remember_partition(site, job->partition, pool.name);
    return is_answered;
}

bool site_prepare_job(Site *site, const ManagerJob *job, JobTarget *target, Error *error)
{
    const SiteEntry *partition = get_entry(site, "partition", job->partition, "");
    if (!partition->is_known && !add_removed_partition(site, job, error)) {
        return false;
    }
    const SiteEntry *job_class = get_entry(site, "class", job->partition, job->qos);
    if (!job_class->is_known) {
        const Qos *qos = qos_list_find(site->source->qos, job->qos);
        Fraction factor = qos != NULL ? qos->usage_factor : FRACTION_ONE;
        if (!add_class(site, job->partition, job->qos, factor, error)) {
            return false;
        }
    }
    Association project = {.account = job->account, .parent = "", .user = "", .shares = -1};
    Association member = {.account = job->account, .user = job->user, .shares = -1};
    if (!site_has_member(site, job) &&
        !(add_association(site, &project, error) && add_association(site, &member, error))) {
        return false;
    }
    *target = (JobTarget){partition->name, job_class->name};
    return daemon_await_replies(site->daemon, error);
}

#include "client/slurm/report/site.h"

#include <stdio.h>
#include <uthash.h>

#include "client/slurm/log.h"
#include "client/slurm/report/messages.h"

typedef Fairshare__V1__ListPartitionsResponse PartitionList;

typedef struct SiteEntry {
    const char *name; /* the daemon's */
    bool is_doubted;
    UT_hash_handle hh;
} SiteEntry;

/* A kind and two names. Longer names than fit are refused by the daemon anyway. */
typedef struct {
    char text[512];
} Key;

static Key key_of(const char *kind, const char *name, const char *detail)
{
    Key key;
    snprintf(key.text, sizeof(key.text), "%s\n%s\n%s", kind, name, detail);
    return key;
}

static SiteEntry *find(const Site *site, const Key *key)
{
    SiteEntry *entry = NULL;
    HASH_FIND_STR(site->entries, key->text, entry);
    return entry;
}

static bool has(const Site *site, const Key *key)
{
    const SiteEntry *entry = find(site, key);
    return entry != NULL && !entry->is_doubted;
}

static void remember(Site *site, const Key *key, const char *name)
{
    SiteEntry *entry = find(site, key);
    if (entry == NULL) {
        entry = arena_new(&site->arena, 1, sizeof(*entry));
        const char *text = arena_copy_text(&site->arena, key->text);
        HASH_ADD_KEYPTR(hh, site->entries, text, (unsigned)strlen(text), entry);
    }
    if (entry->name == NULL || strcmp(entry->name, name) != 0) {
        entry->name = arena_copy_text(&site->arena, name);
    }
    entry->is_doubted = false;
}

/* One name that the daemon will not have must not stop the rest. */
static bool add_once(Site *site, Link *link, const Key *key, const char *name,
                     const ProtobufCMessage *request, Error *error)
{
    if (has(site, key)) {
        return true;
    }
    if (!link_tell(link, request, error) && error->code != ERROR_ALREADY_EXISTS) {
        if (error->code == ERROR_UNAVAILABLE) {
            return false;
        }
        log_line("cannot add '%s': %s", name, error->message);
    }
    remember(site, key, name);
    return true;
}

static bool add_association(Site *site, Link *link, const Association *association, Error *error)
{
    Fairshare__V1__AccountEdit account = FAIRSHARE__V1__ACCOUNT_EDIT__INIT;
    account.domain = (char *)(site->domain != NULL ? site->domain : "");
    if (association->shares >= 0) {
        account.shares_change_case = FAIRSHARE__V1__ACCOUNT_EDIT__SHARES_CHANGE_SHARES;
        account.shares = association->shares;
    }
    Key key = key_of("account", association->account, association->user);
    if (association->user[0] == '\0') {
        Fairshare__V1__AddProjectRequest project = FAIRSHARE__V1__ADD_PROJECT_REQUEST__INIT;
        project.name = (char *)association->account;
        project.parent = (char *)association->parent;
        project.account = &account;
        return add_once(site, link, &key, project.name, &project.base, error);
    }
    Fairshare__V1__AddUserRequest user = FAIRSHARE__V1__ADD_USER_REQUEST__INIT;
    user.name = (char *)association->user;
    user.project = (char *)association->account;
    user.account = &account;
    return add_once(site, link, &key, user.name, &user.base, error);
}

bool site_follow_accounts(Site *site, Link *link, const Accounts *accounts, Error *error)
{
    for (size_t i = 0; i < accounts->associations.count; i++) {
        if (!add_association(site, link, &accounts->associations.items[i], error)) {
            return false;
        }
    }
    return true;
}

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

/* A partition that is named exactly for a pool is left to that pool. */
static bool is_spoken_for(const Layout *layout, const char *name)
{
    for (size_t i = 0; layout != NULL && i < layout->pools.count; i++) {
        if (strcmp(layout->pools.items[i].name, name) == 0) {
            return true;
        }
    }
    return false;
}

/* The index of the partition to adopt, or the length of the list. `taken` may be NULL. */
static size_t adoptable(const Link *link, const PartitionList *list, const Layout *layout,
                        const bool *taken, const char *name)
{
    size_t found = list->n_partitions;
    for (size_t i = list->n_partitions; i-- > 0;) {
        const Fairshare__V1__Partition *partition = list->partitions[i];
        if (strcmp(partition->cluster, link->cluster) != 0 || (taken != NULL && taken[i])) {
            continue;
        }
        if (strcmp(partition->name, name) == 0) {
            return i;
        }
        if (names_overlap(partition->name, name) && !is_spoken_for(layout, partition->name)) {
            found = i;
        }
    }
    return found;
}

static bool is_size(const Fairshare__V1__Resources *resources, Size size)
{
    return resources != NULL && resources->cores == size.cores && resources->gpus == size.gpus &&
           resources->memory_mib == size.memory_mib && resources->nodes == size.nodes;
}

/* Adds the pool's partition, or brings an existing one up to date. */
static bool describe_pool(Link *link, const Pool *pool, const Fairshare__V1__Partition *existing,
                          Error *error)
{
    Size capacity = pool->capacity;
    capacity.cores = capacity.cores > 0 ? capacity.cores : 1;
    Fairshare__V1__ResourcesEdit whole = message_size_edit(capacity);
    Fairshare__V1__ResourcesEdit available = message_size_edit(pool->available);
    Fairshare__V1__PartitionEdit edit = FAIRSHARE__V1__PARTITION_EDIT__INIT;
    edit.capacity = &whole;
    edit.available = &available;
    if (existing == NULL) {
        Fairshare__V1__AddPartitionRequest add = FAIRSHARE__V1__ADD_PARTITION_REQUEST__INIT;
        add.name = (char *)pool->name;
        add.cluster = link->cluster;
        add.edit = &edit;
        return link_tell(link, &add.base, error) ||
               FAIL_IN(error, "cannot add partition '%s' to cluster '%s'", add.name, add.cluster);
    }
    Fairshare__V1__ChangePartitionRequest change = FAIRSHARE__V1__CHANGE_PARTITION_REQUEST__INIT;
    change.name = existing->name;
    change.edit = &edit;
    bool is_current =
        is_size(existing->capacity, capacity) && is_size(existing->available, pool->available);
    return is_current || link_tell(link, &change.base, error);
}

static void remember_pool(Site *site, const Layout *layout, size_t pool, const char *name)
{
    for (size_t i = 0; i < layout->partitions.count; i++) {
        if (layout->partitions.items[i].pool == pool) {
            Key key = key_of("partition", layout->partitions.items[i].name, "");
            remember(site, &key, name);
        }
    }
}

bool site_follow_layout(Site *site, Link *link, const Layout *layout, Error *error)
{
    PartitionList *list = link_list_partitions(link, error);
    if (list == NULL) {
        return false;
    }
    bool *taken = memory_new(list->n_partitions + 1, sizeof(*taken));
    bool is_followed = true;
    for (size_t i = 0; is_followed && i < layout->pools.count; i++) {
        const Pool *pool = &layout->pools.items[i];
        size_t index = adoptable(link, list, layout, taken, pool->name);
        const Fairshare__V1__Partition *existing =
            index < list->n_partitions ? list->partitions[index] : NULL;
        taken[index] = true;
        is_followed = describe_pool(link, pool, existing, error);
        remember_pool(site, layout, i, existing != NULL ? existing->name : pool->name);
        if (existing != NULL && site->domain == NULL) {
            site->domain = arena_copy_text(&site->arena, existing->domain);
        }
    }
    free(taken);
    fairshare_free(&list->base);
    return is_followed;
}

bool site_has_partition(const Site *site, const char *slurm_partition)
{
    Key key = key_of("partition", slurm_partition, "");
    return has(site, &key);
}

bool site_has_member(const Site *site, const SlurmJob *job)
{
    Key key = key_of("account", job->account, job->user);
    return has(site, &key);
}

/* For a partition that Slurm has no longer. A new one has nothing available. */
static bool add_past_partition(Site *site, Link *link, const SlurmJob *job, Error *error)
{
    PartitionList *list = link_list_partitions(link, error);
    if (list == NULL) {
        return false;
    }
    size_t index = adoptable(link, list, NULL, NULL, job->partition);
    bool exists = index < list->n_partitions;
    Pool pool = {.name = job->partition};
    bool is_answered =
        exists || describe_pool(link, &pool, NULL, error) || error->code != ERROR_UNAVAILABLE;
    Key key = key_of("partition", job->partition, "");
    remember(site, &key, exists ? list->partitions[index]->name : job->partition);
    fairshare_free(&list->base);
    return is_answered;
}

static bool add_class(Site *site, Link *link, const Key *key, const SlurmJob *job, Error *error)
{
    Key name;
    snprintf(name.text, sizeof(name.text), "%s%s%s", job->partition, job->qos[0] != '\0' ? "/" : "",
             job->qos);
    Fairshare__V1__AddClassRequest request = FAIRSHARE__V1__ADD_CLASS_REQUEST__INIT;
    request.name = name.text;
    return add_once(site, link, key, name.text, &request.base, error);
}

static bool add_member(Site *site, Link *link, const SlurmJob *job, Error *error)
{
    Association project = {.account = job->account, .parent = "", .user = "", .shares = -1};
    Association member = {.account = job->account, .user = job->user, .shares = -1};
    return add_association(site, link, &project, error) &&
           add_association(site, link, &member, error);
}

bool site_place(Site *site, Link *link, const SlurmJob *job, Place *place, Error *error)
{
    Key partition = key_of("partition", job->partition, "");
    Key job_class = key_of("class", job->partition, job->qos);
    if ((!has(site, &partition) && !add_past_partition(site, link, job, error)) ||
        (!has(site, &job_class) && !add_class(site, link, &job_class, job, error)) ||
        (!site_has_member(site, job) && !add_member(site, link, job, error))) {
        return false;
    }
    *place = (Place){find(site, &partition)->name, find(site, &job_class)->name};
    return true;
}

void site_doubt(Site *site)
{
    for (SiteEntry *entry = site->entries; entry != NULL; entry = entry->hh.next) {
        entry->is_doubted = true;
    }
}

void site_forget(Site *site)
{
    HASH_CLEAR(hh, site->entries);
    arena_free(&site->arena);
    site->domain = NULL;
}

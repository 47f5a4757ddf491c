#include "client/slurm/report/site.h"

#include <stdio.h>
#include <strings.h>
#include <uthash.h>

#include "client/slurm/log.h"
#include "client/slurm/report/pool.h"
#include "client/slurm/service.h"
#include "lib/common/units.h"

enum {
    ADDITIONS_AT_ONCE = 32,
};

typedef struct SiteEntry {
    const char *name; /* the daemon's */
    bool is_doubted;
    bool was_refused;
    UT_hash_handle hh;
} SiteEntry;

/* A kind and two names. Longer names than fit are refused by the daemon anyway. */
typedef struct {
    char text[512];
} Key;

typedef struct {
    Key key;
    Key name;
    uint64_t request;
} Addition;

/* Requests that are sent without waiting, so that the daemon commits them together. */
typedef struct {
    Site *site;
    Link *link;
    Addition items[ADDITIONS_AT_ONCE];
    size_t count;
} Additions;

static Key key_of(const char *kind, const char *name, const char *detail)
{
    Key key;
    snprintf(key.text, sizeof(key.text), "%s\n%.250s\n%.250s", kind, name, detail);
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

static bool was_refused(const Site *site, const Key *key)
{
    return has(site, key) && find(site, key)->was_refused;
}

static SiteEntry *remember(Site *site, const Key *key, const char *name)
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
    return entry;
}

/* A bridge without the right is denied even what the daemon has, so that is said only once. */
static void log_refusal(Site *site, const char *name, const Error *error)
{
    if (error->code != ERROR_PERMISSION_DENIED) {
        log_line("cannot add '%s': %s", name, error->message);
    } else if (!site->was_denied) {
        site->was_denied = true;
        log_line("may not add accounts or classes such as '%s', so add any that fairshared lacks "
                 "with fsctl: %s",
                 name, error->message);
    }
}

/* Takes every reply, even after a failure, so that none is left for the next call. One name that
 * the daemon will not have must not stop the rest. */
static bool settle(Additions *additions, Error *error)
{
    service_pulse();
    bool is_answered = true;
    for (size_t received = 0; received < additions->count; received++) {
        FairshareReply reply = {0};
        Link *link = additions->link;
        FairshareStatus status = fairshare_receive(link->client, FAIRSHARE_FOREVER, &reply);
        fairshare_free(reply.response);
        bool is_there =
            is_answered && (link_check(link, status, error) || error->code == ERROR_ALREADY_EXISTS);
        is_answered = is_answered && (is_there || error->code != ERROR_UNAVAILABLE);
        for (size_t i = 0; is_answered && i < additions->count; i++) {
            if (additions->items[i].request != reply.id) {
                continue;
            }
            if (!is_there) {
                log_refusal(additions->site, additions->items[i].name.text, error);
            }
            SiteEntry *entry =
                remember(additions->site, &additions->items[i].key, additions->items[i].name.text);
            entry->was_refused = !is_there;
        }
    }
    additions->count = 0;
    return is_answered;
}

/* After a failure the additions are settled. */
static bool add(Additions *additions, const Key *key, const char *name,
                const ProtobufCMessage *request, Error *error)
{
    Addition *addition = &additions->items[additions->count];
    *addition = (Addition){.key = *key};
    snprintf(addition->name.text, sizeof(addition->name.text), "%s", name);
    FairshareStatus status = fairshare_send(additions->link->client, request, &addition->request);
    if (!link_check(additions->link, status, error)) {
        Error unused;
        settle(additions, &unused);
        return false;
    }
    return ++additions->count < ADDITIONS_AT_ONCE || settle(additions, error);
}

static bool add_once(Additions *additions, const Key *key, const char *name,
                     const ProtobufCMessage *request, Error *error)
{
    return has(additions->site, key) || add(additions, key, name, request, error);
}

static bool add_association(Additions *additions, const Association *association, Error *error)
{
    const Site *site = additions->site;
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
        return add_once(additions, &key, project.name, &project.base, error);
    }
    Fairshare__V1__AddUserRequest user = FAIRSHARE__V1__ADD_USER_REQUEST__INIT;
    user.name = (char *)association->user;
    user.project = (char *)association->account;
    user.account = &account;
    return add_once(additions, &key, user.name, &user.base, error);
}

bool site_follow_accounts(Site *site, Link *link, const Accounts *accounts, Error *error)
{
    Additions additions = {.site = site, .link = link};
    for (size_t i = 0; i < accounts->associations.count; i++) {
        if (!add_association(&additions, &accounts->associations.items[i], error)) {
            return false;
        }
    }
    return settle(&additions, error);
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
        Pool pool = layout->pools.items[i];
        size_t index = pool_find_partition(link, list, layout, taken, pool.name);
        const Fairshare__V1__Partition *existing =
            index < list->n_partitions ? list->partitions[index] : NULL;
        taken[index] = true;
        pool.name = existing != NULL ? existing->name
                                     : pool_name_partition(&site->arena, link, list, pool.name);
        is_followed = pool_describe(link, &pool, existing, error);
        remember_pool(site, layout, i, pool.name);
        if (existing != NULL && site->domain == NULL) {
            site->domain = arena_copy_text(&site->arena, existing->domain);
        }
    }
    free(taken);
    fairshare_free(&list->base);
    return is_followed;
}

static Key name_of_class(const char *partition, const char *qos)
{
    Key name;
    snprintf(name.text, sizeof(name.text), "%s%s%s", partition, qos[0] != '\0' ? "/" : "", qos);
    return name;
}

static bool add_class(Additions *additions, const char *partition, const char *qos, Fraction factor,
                      Error *error)
{
    Key key = key_of("class", partition, qos);
    Key name = name_of_class(partition, qos);
    ShortText text = units_format_fraction(factor);
    Fairshare__V1__JobClassEdit edit = FAIRSHARE__V1__JOB_CLASS_EDIT__INIT;
    edit.usage_factor = text.text;
    Fairshare__V1__AddClassRequest request = FAIRSHARE__V1__ADD_CLASS_REQUEST__INIT;
    request.name = name.text;
    request.edit = fraction_equal(factor, FRACTION_ONE) ? NULL : &edit;
    return was_refused(additions->site, &key) ||
           add(additions, &key, name.text, &request.base, error);
}

static bool change_factor(Additions *additions, const char *name, Fraction factor, Error *error)
{
    ShortText text = units_format_fraction(factor);
    Key key = key_of("factor", name, text.text);
    Fairshare__V1__JobClassEdit edit = FAIRSHARE__V1__JOB_CLASS_EDIT__INIT;
    edit.usage_factor = text.text;
    Fairshare__V1__ChangeClassRequest request = FAIRSHARE__V1__CHANGE_CLASS_REQUEST__INIT;
    request.name = (char *)name;
    request.edit = &edit;
    return was_refused(additions->site, &key) || add(additions, &key, name, &request.base, error);
}

/* The daemon finds a class in any letter case. */
static int compare_classes(const void *left, const void *right)
{
    return strcasecmp((*(Fairshare__V1__JobClass *const *)left)->name,
                      (*(Fairshare__V1__JobClass *const *)right)->name);
}

/* `classes` is sorted by name. */
static bool follow_factor(Additions *additions, const Fairshare__V1__ListClassesResponse *classes,
                          const char *partition, const Qos *qos, Error *error)
{
    Key name = name_of_class(partition, qos->name);
    const Fairshare__V1__JobClass *wanted = &(Fairshare__V1__JobClass){.name = name.text};
    Fairshare__V1__JobClass **found =
        bsearch(&wanted, classes->classes, classes->n_classes, sizeof(wanted), compare_classes);
    /* A class that has none, or that is missing, bills as with 1. */
    bool is_stated = found != NULL && (*found)->usage_factor[0] != '\0';
    const char *stated = is_stated ? (*found)->usage_factor : "1";
    if (strcmp(stated, units_format_fraction(qos->usage_factor).text) == 0) {
        return true;
    }
    return found != NULL ? change_factor(additions, name.text, qos->usage_factor, error)
                         : add_class(additions, partition, qos->name, qos->usage_factor, error);
}

bool site_follow_qos(Site *site, Link *link, const Layout *layout, const QosList *qos, Error *error)
{
    Fairshare__V1__ListClassesRequest request = FAIRSHARE__V1__LIST_CLASSES_REQUEST__INIT;
    Fairshare__V1__ListClassesResponse *classes = link_ask(link, &request.base, error);
    if (classes == NULL) {
        return false;
    }
    qsort(classes->classes, classes->n_classes, sizeof(*classes->classes), compare_classes);
    Additions additions = {.site = site, .link = link};
    bool is_sent = true;
    for (size_t i = 0; is_sent && i < layout->partitions.count; i++) {
        const char *partition = layout->partitions.items[i].name;
        for (size_t j = 0; is_sent && j < qos->all.count; j++) {
            is_sent = follow_factor(&additions, classes, partition, &qos->all.items[j], error);
        }
    }
    fairshare_free(&classes->base);
    return is_sent && settle(&additions, error);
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
    size_t index = pool_find_partition(link, list, NULL, NULL, job->partition);
    bool exists = index < list->n_partitions;
    Pool pool = {.name = exists ? list->partitions[index]->name
                                : pool_name_partition(&site->arena, link, list, job->partition)};
    bool is_answered =
        exists || pool_describe(link, &pool, NULL, error) || error->code != ERROR_UNAVAILABLE;
    Key key = key_of("partition", job->partition, "");
    remember(site, &key, pool.name);
    fairshare_free(&list->base);
    return is_answered;
}

static bool add_class_of_job(Site *site, Link *link, const SlurmJob *job, const QosList *list,
                             Error *error)
{
    const Qos *qos = qos_find(list, job->qos);
    Fraction factor = qos != NULL ? qos->usage_factor : FRACTION_ONE;
    Additions additions = {.site = site, .link = link};
    return add_class(&additions, job->partition, job->qos, factor, error) &&
           settle(&additions, error);
}

static bool add_member(Site *site, Link *link, const SlurmJob *job, Error *error)
{
    Association project = {.account = job->account, .parent = "", .user = "", .shares = -1};
    Association member = {.account = job->account, .user = job->user, .shares = -1};
    Additions additions = {.site = site, .link = link};
    return add_association(&additions, &project, error) &&
           add_association(&additions, &member, error) && settle(&additions, error);
}

bool site_place(Site *site, Link *link, const SlurmJob *job, const QosList *qos, Place *place,
                Error *error)
{
    Key partition = key_of("partition", job->partition, "");
    Key job_class = key_of("class", job->partition, job->qos);
    if ((!has(site, &partition) && !add_past_partition(site, link, job, error)) ||
        (!has(site, &job_class) && !add_class_of_job(site, link, job, qos, error)) ||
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

#include "lib/engine/model/entity.h"

#include <inttypes.h>
#include <stdio.h>

/* Ignores the bit in which a capital differs from its small letter. The factor is 2^64 over the
 * golden ratio. The shift brings the well mixed high bits down to the bits that pick a bucket. */
static uint64_t mix_letters(uint64_t hash, uint64_t letters)
{
    hash = (hash ^ (letters | UINT64_C(0x2020202020202020))) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ (hash >> 32);
}

/* Takes eight letters at a time, since each submission looks up several names. */
static unsigned hash_ignoring_case(const char *name, size_t length)
{
    uint64_t hash = 0;
    for (; length >= sizeof(uint64_t); name += sizeof(uint64_t), length -= sizeof(uint64_t)) {
        uint64_t letters = 0;
        memcpy(&letters, name, sizeof(letters));
        hash = mix_letters(hash, letters);
    }
    uint64_t rest = 0;
    for (size_t i = 0; i < length; i++) {
        rest = rest << 8 | (unsigned char)name[i];
    }
    return (unsigned)mix_letters(hash, rest);
}

/* One search of a table finds every spelling of a name. */
#undef HASH_FUNCTION
#undef HASH_KEYCMP
#define HASH_FUNCTION(key, length, hash) ((hash) = hash_ignoring_case(key, length))
#define HASH_KEYCMP(a, b, length) (memcmp(a, b, length) != 0 && !name_equals_ignoring_case(a, b))

const char *entity_kind_name(EntityKind kind)
{
    static const char *const names[] = {
        [ENTITY_CLUSTER] = "cluster",     [ENTITY_DOMAIN] = "domain",
        [ENTITY_PARTITION] = "partition", [ENTITY_CLASS] = "class",
        [ENTITY_PROJECT] = "project",     [ENTITY_MEMBERSHIP] = "user",
        [ENTITY_NODE] = "node",
    };
    return names[kind];
}

bool name_check_unused(const NameTable *names, EntityKind kind, const char *name, Error *error)
{
    const Entity *known = name_find_present(names, name);
    if (known != NULL) {
        return FAIL(error, ERROR_ALREADY_EXISTS,
                    "%s '%s' already exists; change it, or choose another name",
                    entity_kind_name(kind), known->name);
    }
    return name_check(entity_kind_name(kind), name, error);
}

void *name_find_any_case(const NameTable *names, const char *name)
{
    Entity *entity = NULL;
    HASH_FIND_STR(names->head, name, entity);
    return entity;
}

static bool ignores_case(const Entity *entity)
{
    return entity->kind == ENTITY_PROJECT || entity->kind == ENTITY_CLASS;
}

/* `spelling` is any entity in the ring of next_spelling, or NULL. */
static Entity *find_exact(Entity *spelling, const char *name)
{
    Entity *at = spelling;
    while (at != NULL && strcmp(at->name, name) != 0) {
        at = at->next_spelling != spelling ? at->next_spelling : NULL;
    }
    return at;
}

/* The oldest spelling that is not removed. If all are removed, the oldest of all. */
static Entity *find_oldest(Entity *spelling)
{
    Entity *best = spelling;
    for (Entity *at = spelling->next_spelling; at != spelling; at = at->next_spelling) {
        if (at->removed != best->removed ? best->removed : at->id < best->id) {
            best = at;
        }
    }
    return best;
}

void *name_find(const NameTable *names, const char *name)
{
    Entity *spelling = name_find_any_case(names, name);
    if (spelling == NULL || !ignores_case(spelling)) {
        return find_exact(spelling, name);
    }
    if (spelling->next_spelling == spelling) {
        return spelling;
    }
    Entity *exact = find_exact(spelling, name);
    Entity *oldest = find_oldest(spelling);
    return exact != NULL && (!exact->removed || oldest->removed) ? exact : oldest;
}

void *name_find_ever(const NameTable *names, const char *name)
{
    Entity *exact = find_exact(name_find_any_case(names, name), name);
    return exact != NULL ? exact : name_find(names, name);
}

void *name_find_present(const NameTable *names, const char *name)
{
    Entity *entity = name_find(names, name);
    return entity != NULL && !entity->removed ? entity : NULL;
}

void *name_require_ever(const NameTable *names, EntityKind kind, const char *name, Error *error)
{
    Entity *found = name_find_ever(names, name);
    if (found != NULL || !name_check(entity_kind_name(kind), name, error)) {
        return found;
    }
    /* The search is bounded, so that many unknown names cannot stall the daemon on a large site. */
    size_t comparisons_left = 2000;
    Suggestion suggestion = {.typed = name};
    for (Entity *at = names->head; at != NULL && comparisons_left-- > 0; at = at->hh.next) {
        if (!at->removed) {
            suggestion_consider(&suggestion, at->name);
        }
    }
    error_set(error, ERROR_NOT_FOUND, "unknown %s '%s'", entity_kind_name(kind), name);
    suggestion_explain(&suggestion,
                       kind == ENTITY_CLUSTER ? "add a partition of it first" : "add it first",
                       error);
    return NULL;
}

void *name_require(const NameTable *names, EntityKind kind, const char *name, Error *error)
{
    Entity *entity = name_find_present(names, name);
    if (entity == NULL && name_require_ever(names, kind, name, error) != NULL) {
        error_set(error, ERROR_NOT_FOUND, "%s '%s' was removed; add it again to use it",
                  entity_kind_name(kind), name);
    }
    return entity;
}

static void explain_choice(const NameTable *names, EntityKind kind, Error *error)
{
    char choices[ERROR_MESSAGE_SIZE] = "";
    for (const Entity *at = names->head; at != NULL; at = at->hh.next) {
        size_t used = strlen(choices);
        if (!at->removed) {
            snprintf(choices + used, sizeof(choices) - used, "%s%s", used > 0 ? ", " : "",
                     at->name);
        }
    }
    if (choices[0] != '\0') {
        error_set(error, ERROR_INVALID_ARGUMENT, "there is more than one %s; name one of: %s",
                  entity_kind_name(kind), choices);
    } else {
        error_set(error, ERROR_FAILED_PRECONDITION, "there is no %s yet; add one first",
                  entity_kind_name(kind == ENTITY_CLUSTER ? ENTITY_PARTITION : kind));
    }
}

void *name_resolve(const NameTable *names, EntityKind kind, const char *name, Error *error)
{
    if (text_is_given(name)) {
        return name_require(names, kind, name, error);
    }
    Entity *last = NULL;
    size_t count = 0;
    for (Entity *at = names->head; at != NULL; at = at->hh.next) {
        if (at->removed) {
            continue;
        }
        if (strcmp(at->name, DEFAULT_NAME) == 0) {
            return at;
        }
        last = at;
        count++;
    }
    if (count != 1) {
        explain_choice(names, kind, error);
        return NULL;
    }
    return last;
}

void name_table_clear(NameTable *names)
{
    HASH_CLEAR(hh, names->head);
}

void *registry_create(Registry *registry, NameTable *names, EntityKind kind, const char *name,
                      size_t size)
{
    Entity *entity = memory_new(1, size);
    entity->kind = kind;
    entity->name = memory_copy_text(name);
    ARRAY_PUSH(registry->all, entity);
    entity->id = (int64_t)registry->all.count;
    entity->next_spelling = entity;
    Entity *other = name_find_any_case(names, name);
    if (other != NULL) {
        entity->next_spelling = other->next_spelling;
        other->next_spelling = entity;
    }
    HASH_ADD_KEYPTR(hh, names->head, entity->name, strlen(entity->name), entity);
    return entity;
}

void *registry_ensure(Registry *registry, NameTable *names, EntityKind kind, const char *name,
                      size_t size)
{
    void *entity = name_find(names, name);
    return entity != NULL ? entity : registry_create(registry, names, kind, name, size);
}

void *registry_get(const Registry *registry, int64_t id)
{
    return id >= 1 && id <= (int64_t)registry->all.count ? registry->all.items[id - 1] : NULL;
}

bool registry_check_not_last(const Registry *registry, const Entity *entity, Error *error)
{
    REGISTRY_FOREACH(const Entity, other, registry) {
        if (other != entity) {
            return true;
        }
    }
    return FAIL(error, ERROR_FAILED_PRECONDITION,
                "cannot remove '%s': it is the only %s; add another first", entity->name,
                entity_kind_name(entity->kind));
}

void registry_free(Registry *registry, void (*release)(void *entity))
{
    name_table_clear(&registry->names);
    for (size_t i = 0; release != NULL && i < registry->all.count; i++) {
        release(registry->all.items[i]);
    }
    for (size_t i = 0; i < registry->all.count; i++) {
        free(registry->all.items[i]->name);
        free(registry->all.items[i]);
    }
    ARRAY_FREE(registry->all);
}

bool entity_check_no_jobs(const Entity *entity, JobCounts jobs, const char *verb, Error *error)
{
    if (jobs.running == 0 && jobs.pending == 0) {
        return true;
    }
    int64_t count = jobs.running > 0 ? jobs.running : jobs.pending;
    return FAIL(error, ERROR_FAILED_PRECONDITION,
                "cannot %s %s '%s': it has %" PRId64 " %s job%s; wait for %s to end, or cancel %s",
                verb, entity_kind_name(entity->kind), entity->name, count,
                jobs.running > 0 ? "running" : "pending", count == 1 ? "" : "s",
                count == 1 ? "it" : "them", count == 1 ? "it" : "them");
}

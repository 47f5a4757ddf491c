/* Entities: the records that have a name and an id. These are clusters, domains, partitions,
 * nodes, classes, projects and memberships. A registry finds them by id, and a name table by name.
 *
 * An entity is never freed or renumbered while its engine lives. Removing it only marks it, so
 * history can still refer to it, and adding the name again brings it back.
 *
 * The names of projects and classes are found in any letter case, because Slurm puts its accounts
 * and QOS in lower case. They keep their first spelling. All other names must be exact: Ann and ann
 * are two Unix users.
 *
 * A database may hold duplicates: projects or classes whose names differ only in letter case. Among
 * duplicates, a search finds the one with the exact name, or else the oldest. */
#pragma once

#include <uthash.h>

#include "lib/common/amount.h"
#include "lib/common/memory.h"
#include "lib/common/name.h"

typedef enum {
    ENTITY_CLUSTER,
    ENTITY_DOMAIN,
    ENTITY_PARTITION,
    ENTITY_CLASS,
    ENTITY_PROJECT,
    ENTITY_MEMBERSHIP,
    ENTITY_NODE,
} EntityKind;

/* The first member of every entity's struct, so that pointers convert both ways. */
typedef struct Entity {
    EntityKind kind;
    int64_t id; /* from 1, without gaps, in its registry */
    char *name;
    bool removed;
    bool unsaved; /* it is listed in the change set */
    /* A ring of the entities in its table whose names differ only in letter case. Usually the
     * entity is alone in it. */
    struct Entity *next_spelling;
    UT_hash_handle hh;
} Entity;

/* A hash table by name, removed entities included. Empty when zeroed. */
typedef struct {
    Entity *head;
} NameTable;

/* Entities by id and by name. Empty when zeroed. */
typedef struct {
    ARRAY(Entity *) all;
    NameTable names;
} Registry;

/* The number of live jobs that refer to an entity. Suspended jobs count as running. */
typedef struct {
    int64_t pending;
    int64_t running;
} JobCounts;

const char *entity_kind_name(EntityKind kind);

/* Fails if `name` is invalid, or belongs to an entity that is not removed. */
bool name_check_unused(const NameTable *names, EntityKind kind, const char *name, Error *error);

/* The entity of that name, removed or not; or NULL. Among duplicates, one that is not removed
 * wins. */
void *name_find(const NameTable *names, const char *name);

/* As name_find, but the exact name finds even a removed duplicate. Use it for reading history. */
void *name_find_ever(const NameTable *names, const char *name);

/* Any entity that has the name in any letter case, even if it is a user; or NULL. */
void *name_find_any_case(const NameTable *names, const char *name);

/* As name_find, but a removed entity is not found. */
void *name_find_present(const NameTable *names, const char *name);

/* As name_find_ever, but NULL comes with an error that suggests a close name. */
void *name_require_ever(const NameTable *names, EntityKind kind, const char *name, Error *error);

/* As name_find_present, but NULL comes with an error. */
void *name_require(const NameTable *names, EntityKind kind, const char *name, Error *error);

/* As name_require. An empty name means the entity called "default", or else the only one. */
void *name_resolve(const NameTable *names, EntityKind kind, const char *name, Error *error);

/* Frees the table, not the entities. */
void name_table_clear(NameTable *names);

/* Allocates a zeroed struct of `size` bytes, gives it the next id, and enters it in `names`. */
void *registry_create(Registry *registry, NameTable *names, EntityKind kind, const char *name,
                      size_t size);

/* The entity of that name, removed or not, or else a new one as from registry_create. */
void *registry_ensure(Registry *registry, NameTable *names, EntityKind kind, const char *name,
                      size_t size);

/* NULL for an id that was never given. */
void *registry_get(const Registry *registry, int64_t id);

/* The entity after `previous`, or the first for NULL. It skips removed entities. */
static inline void *registry_next(const Registry *registry, const void *previous)
{
    size_t index = previous != NULL ? (size_t)((const Entity *)previous)->id : 0;
    while (index < registry->all.count && registry->all.items[index]->removed) {
        index++;
    }
    return index < registry->all.count ? registry->all.items[index] : NULL;
}

/* Loops over the entities that have not been removed, in the order of their ids. */
#define REGISTRY_FOREACH(Type, entity, registry)                                                   \
    for (Type *entity = registry_next(registry, NULL); entity != NULL;                             \
         entity = registry_next(registry, entity))

/* Refuses to remove the only entity that is left. */
bool registry_check_not_last(const Registry *registry, const Entity *entity, Error *error);

/* Frees every entity, after `release` (unless NULL) has freed what it owns. */
void registry_free(Registry *registry, void (*release)(void *entity));

/* Fails if there are any `jobs`. `verb` is for the message, such as "remove". */
bool entity_check_no_jobs(const Entity *entity, JobCounts jobs, const char *verb, Error *error);

/* What all named things share: clusters, domains, partitions, classes, projects and memberships.
 *
 * An entity is never freed or renumbered while its engine lives. Removal only marks it, so history
 * can refer to it, and adding the name again brings it back.
 *
 * The names of projects and classes are found in any letter case, because Slurm puts its accounts
 * and QOS in lower case. They keep their first spelling. All other names must be exact: Ann and ann
 * are two Unix users.
 *
 * A database may hold "twins": projects or classes whose names differ only in letter case. Of
 * those, the one with the exact name is found, or else the oldest. */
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
} EntityKind;

/* The first member of each such struct, so that pointers convert both ways. */
typedef struct Entity {
    EntityKind kind;
    int64_t id; /* from 1, without gaps, in its registry */
    char *name;
    bool removed;
    bool unsaved; /* listed in the engine's changes */
    /* A ring of those in its table whose names differ only in letter case. Mostly itself. */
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

/* Live jobs that refer to an entity. Suspended ones count as running. */
typedef struct {
    int64_t pending;
    int64_t running;
} JobCounts;

const char *entity_kind_name(EntityKind kind);

/* Whether `name` is valid, and free or removed. */
bool name_check_unused(const NameTable *names, EntityKind kind, const char *name, Error *error);

/* The entity of that name, removed or not, or NULL. A removed twin gives way to one that is not. */
void *name_find(const NameTable *names, const char *name);

/* As name_find, but a removed twin is still found by its exact name. For reading its history. */
void *name_find_ever(const NameTable *names, const char *name);

/* Any entity that has the name in any letter case, even if it is a user; or NULL. */
void *name_find_any_case(const NameTable *names, const char *name);

/* As name_find, but a removed entity is not found. */
void *name_find_present(const NameTable *names, const char *name);

/* As name_find_ever, but NULL comes with an error that suggests a close name. */
void *name_require_ever(const NameTable *names, EntityKind kind, const char *name, Error *error);

/* As name_find_present, with such an error. */
void *name_require(const NameTable *names, EntityKind kind, const char *name, Error *error);

/* As name_require, but an empty name means the only entity, or else the one called "default". */
void *name_resolve(const NameTable *names, EntityKind kind, const char *name, Error *error);

/* Frees the table, not the entities. */
void name_table_clear(NameTable *names);

/* A zeroed struct of `size` bytes with the next id, entered in `names`. */
void *registry_create(Registry *registry, NameTable *names, EntityKind kind, const char *name,
                      size_t size);

/* The entity of that name, removed or not, or else a new one as from registry_create. */
void *registry_ensure(Registry *registry, NameTable *names, EntityKind kind, const char *name,
                      size_t size);

/* NULL for an id that was never given. */
void *registry_get(const Registry *registry, int64_t id);

/* Refuses to remove the only entity that is left. */
bool registry_check_not_last(const Registry *registry, const Entity *entity, Error *error);

/* Frees every entity, after `release` (unless NULL) has freed what it owns. */
void registry_free(Registry *registry, void (*release)(void *entity));

/* Refuses `deed`, such as "remove", while there are `jobs`. */
bool entity_check_no_jobs(const Entity *entity, JobCounts jobs, const char *deed, Error *error);

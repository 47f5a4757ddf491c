/* The table of grants, and its copy in the store's roles. */
#pragma once

#include "daemon/store/store.h"

/* Call whenever the engine is loaded. A failure stays with the database. */
void grants_load(Store *store);

/* The name must not have it yet. */
void grant_save(Store *store, const char *name, const Grant *grant);

/* Returns whether the name had it. */
bool grant_delete(Store *store, const char *name, const Grant *grant);

/* Deletes the grants for projects whose rows say that they are removed. */
void grants_delete_orphans(Store *store);

/* Visits every grant, by name. */
void grants_visit(Database *database,
                  void (*visit)(void *context, const char *name, const Grant *grant),
                  void *context);

/* Projects whose names differ only in letter case. None can be added, but a database may hold them.
 * Each is found by its exact name (site/entity.h) until it is merged into the other. */
#pragma once

#include "lib/engine/model/share_node.h"

/* The project that a job or a run with this name belongs to, removed or not; or NULL. It is the one
 * that name_find gives, unless that was merged into another, or has no award to draw on and a twin
 * has. */
ShareNode *project_to_charge(const struct Engine *engine, const char *name);

/* Whether two names mean one project, be it known or new. */
bool project_names_match(const struct Engine *engine, const char *a, const char *b);

/* How the project is spelled in the tree, or `name` itself if it is new. */
const char *project_spelling(const struct Engine *engine, const char *name);

/* What stands for the project in another table, whose names come from project_spelling; or NULL. */
void *project_find_in(const struct Engine *engine, const NameTable *names, const char *name);

typedef ARRAY(Error) NameWarnings;

/* One for each project or class that should give way to its twin. The caller frees the array. */
NameWarnings duplicate_name_warnings(const struct Engine *engine);

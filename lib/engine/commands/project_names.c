#include "lib/engine/commands/project_names.h"

#include "lib/engine/commands/engine.h"

/* Whether it is a project that has an award, or is beneath one that has. */
static bool is_awarded(const Entity *entity)
{
    const ShareNode *project = entity->kind == ENTITY_PROJECT ? (const ShareNode *)entity : NULL;
    for (; project != NULL; project = project->parent) {
        for (size_t i = 0; i < project->accounts.count; i++) {
            if (project->accounts.items[i]->funding.has_award) {
                return true;
            }
        }
    }
    return false;
}

/* Of the entity and its twins that are not removed, the oldest that is awarded, or else the oldest.
 */
static Entity *best_twin(Entity *entity)
{
    Entity *best = entity;
    for (Entity *at = entity->next_spelling; at != entity; at = at->next_spelling) {
        bool is_better = is_awarded(at) != is_awarded(best) ? is_awarded(at) : at->id < best->id;
        if (!at->removed && is_better) {
            best = at;
        }
    }
    return best;
}

ShareNode *project_to_charge(const Engine *engine, const char *name)
{
    Entity *named = name_find(&engine->share_nodes.names, name);
    if (named != NULL && ((ShareNode *)named)->merged_into != NULL) {
        return project_after_merges((ShareNode *)named);
    }
    if (named == NULL || named->next_spelling == named || is_awarded(named)) {
        return (ShareNode *)named;
    }
    Entity *best = best_twin(named);
    return (ShareNode *)(is_awarded(best) ? best : named);
}

bool project_names_match(const Engine *engine, const char *a, const char *b)
{
    const NameTable *names = &engine->share_nodes.names;
    return name_equals_ignoring_case(a, b) && name_find(names, a) == name_find(names, b);
}

const char *project_spelling(const Engine *engine, const char *name)
{
    const Entity *known = name_find(&engine->share_nodes.names, name);
    return known != NULL ? known->name : name;
}

void *project_find_in(const Engine *engine, const NameTable *names, const char *name)
{
    Entity *found = name_find(names, project_spelling(engine, name));
    return found != NULL && project_names_match(engine, found->name, name) ? found : NULL;
}

static Error describe(const Entity *kept, const Entity *twin)
{
    Error warning;
    if (twin->kind == ENTITY_CLASS) {
        error_set(&warning, ERROR_NONE,
                  "classes '%s' and '%s' differ only in letter case, and a job gets the one that "
                  "it names exactly; remove the one that you do not want",
                  kept->name, twin->name);
        return warning;
    }
    bool has_jobs_too = !is_awarded(kept) || is_awarded(twin);
    error_set(&warning, ERROR_NONE,
              "projects '%s' and '%s' differ only in letter case, and new jobs go to %s; merge "
              "the second into the first with fsctl project remove --merge-into",
              kept->name, twin->name,
              has_jobs_too ? "the one that they name exactly" : "the first, which has an award");
    return warning;
}

static void add_warnings(const NameTable *names, NameWarnings *warnings)
{
    for (Entity *at = names->head; at != NULL; at = at->hh.next) {
        const Entity *kept = best_twin(at);
        if (!at->removed && kept != at) {
            ARRAY_PUSH(*warnings, describe(kept, at));
        }
    }
}

NameWarnings duplicate_name_warnings(const Engine *engine)
{
    NameWarnings warnings = {0};
    add_warnings(&engine->share_nodes.names, &warnings);
    add_warnings(&engine->classes.names, &warnings);
    return warnings;
}

/* The engine: a deterministic state machine, with no clock, file or connection of its own.
 *
 * To change it, call engine_advance with the command's time, and then a command from one of the
 * other headers in commands/. Write what engine_finish_changes lists to the store, and call
 * engine_clear_changes. The same commands at the same times always give the same changes.
 *
 * To read it, call engine_refresh. Then use engine_site for the records, plan/plan.h for plans, and
 * analysis/ for explanations and forecasts. A pointer to a job is valid only until the next
 * command, so keep the job's id instead. */
#pragma once

#include "lib/engine/plan/plan.h"

typedef struct Engine Engine;

/* An engine with no records. Call engine_add_defaults next; restore.h builds one from a store. */
Engine *engine_create(int64_t now);
void engine_free(Engine *engine);

/* The records, for reading. The pointer lasts as long as the engine. */
const Site *engine_site(const Engine *engine);
int64_t engine_now(const Engine *engine);

/* For plan_begin and the functions of analysis/. */
Planner *engine_planner(Engine *engine);

/* Adds the domain and the class that a new site begins with. */
void engine_add_defaults(Engine *engine);

/* Moves the time on to `time`, if that is later. What falls due on the way is applied at its own
 * instant, so one long step gives the same result as many short ones. */
void engine_advance(Engine *engine, int64_t time);

/* Works out what plans read and commands leave stale: the shares, and which projects have used up
 * their allocations. It changes nothing that is stored. */
void engine_refresh(Engine *engine);

/* Makes every value recover at its present rate, as it would once time passed. The accounts whose
 * rates change enter the change set. */
void engine_apply_rates(Engine *engine);

/* Changes the settings of the whole site. If one edit is invalid, none is applied. */
bool engine_change_settings(Engine *engine, const SettingEdit *edits, size_t count, Error *error);

/* Hands over a time zone, or a newer edition of one. See model/zones.h. */
bool engine_set_zone(Engine *engine, const Zone *zone, Error *error);

/* Completes the change set of the commands since it was last cleared, and returns it. Call this
 * once, write what it lists, and then clear it. */
const Changes *engine_finish_changes(Engine *engine);
void engine_clear_changes(Engine *engine);

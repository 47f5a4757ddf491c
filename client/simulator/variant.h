/* Named settings, under each of which a comparison replays the workload. */
#pragma once

#include "lib/common/memory.h"
#include "lib/engine/model/settings.h"

typedef struct {
    char *name;
    Overrides settings;
} Variant;

/* It owns them, and is empty when zeroed. */
typedef ARRAY(Variant) Variants;

/* Adds the one that the text describes, unless its name is taken:
 *
 *     NAME:KEY=VALUE,KEY=VALUE    a comma begins a setting only where a KEY= follows
 *     NAME:FILE                   a config file
 *     FILE                        the same, named by its stem
 *     NAME:                       no settings of its own
 */
bool variants_add(Variants *variants, const char *text, Error *error);

/* Adds one for each policy, with fifo first as the baseline. One that appraises jobs takes minutes
 * on a long queue, so it is added only if the jobs have values. */
void variants_add_defaults(Variants *variants, bool has_values);

bool variants_have(const Variants *variants, const char *name);

/* Gives each of them the settings of `base` that it does not set. */
void variants_inherit(Variants *variants, const Overrides *base);

void variants_free(Variants *variants);

/* A variant is a name and some settings. A comparison replays its workload once for each
 * variant.
 *
 * Add the variants with variants_add, or else with variants_add_defaults. Then variants_inherit
 * fills in the settings that they share. */
#pragma once

#include "lib/common/memory.h"
#include "lib/engine/model/settings.h"

typedef struct {
    char *name;
    Overrides settings;
} Variant;

/* The list owns its variants. Empty when zeroed. */
typedef ARRAY(Variant) Variants;

/* Adds the variant that the text describes. Fails if its name is taken. The forms are:
 *
 *     NAME:KEY=VALUE,KEY=VALUE    a comma begins a setting only where a KEY= follows
 *     NAME:FILE                   a config file
 *     FILE                        the same, named after the file
 *     NAME:                       no settings of its own */
bool variants_add(Variants *variants, const char *text, Error *error);

/* Adds a variant for each policy, with fifo first as the baseline. A policy that orders jobs by
 * their value takes minutes on a long queue, so it is added only if `has_values`. */
void variants_add_defaults(Variants *variants, bool has_values);

bool variants_have(const Variants *variants, const char *name);

/* Gives each variant the settings of `base` that the variant does not set itself. */
void variants_inherit(Variants *variants, const Overrides *base);

void variants_free(Variants *variants);

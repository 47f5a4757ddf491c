/* Resources that a site names itself, such as gpu:a100, fpga or license:matlab, with their amounts.
 *
 * A name is a resource, and perhaps a type after a colon. A job's request may give several types,
 * of which any will do: gpu:a100|h100. A request without a type takes any type.
 *
 * The four common resources are not in such a list, but in the Resources beside it. The GPUs there
 * are all GPUs, so the list only says of what types some of them are. resource_list_fold brings
 * what a user has typed into this form. */
#pragma once

#include "lib/engine/model/resources.h"

#define GPU_NAME "gpu"

enum {
    RESOURCE_LIST_MAX = 256,       /* names in a list that users give */
    RESOURCE_NAME_LENGTH_MAX = 255 /* with the types */
};

typedef struct {
    char *name;
    int64_t amount;
} NamedAmount;

/* Sorted by name. It has each name once, and no amount of 0. It owns the names, and is empty when
 * zeroed. */
typedef ARRAY(NamedAmount) ResourceList;

/* Amounts of every resource: what a node has, or what a job holds. It owns `named`. */
typedef struct {
    Resources size;
    ResourceList named;
} ResourceSet;

/* Checks the form of a name. Only a job's request may have alternatives. */
bool resource_name_check(const char *name, bool allows_alternatives, Error *error);

/* Checks the name of one resource or type that can exist, as for a weight or a limit. */
bool resource_name_check_single(const char *name, Error *error);

/* The common resource that the name means, such as "cores", "gpu" or "memory"; or
 * RESOURCE_COUNT. */
Resource resource_name_common(const char *name);

/* Whether the two names are of one resource, whatever their types. */
bool resource_names_are_related(const char *a, const char *b);

/* Whether `name`, which has one type at most, will do for a request of `wanted`. */
bool resource_name_matches(const char *wanted, const char *name);

/* Whether some type would do for both requests. */
bool resource_names_overlap(const char *a, const char *b);

static inline bool resource_name_is_gpu(const char *name)
{
    return resource_names_are_related(name, GPU_NAME);
}

/* Adds to the name's amount. `amount` may be negative. */
void resource_list_add(ResourceList *list, const char *name, int64_t amount);
void resource_list_add_all(ResourceList *sum, const ResourceList *term, int64_t times);

/* The amount under exactly that name, or 0. */
int64_t resource_list_get(const ResourceList *list, const char *name);

/* The sum of the amounts whose names match `wanted`. A name with alternatives matches only a
 * `wanted` without a type. */
int64_t resource_list_total(const ResourceList *list, const char *wanted);

/* The same for any resource, be it common or named. */
int64_t resource_set_total(const ResourceSet *set, const char *wanted);

/* Whether the list has that resource, of any type. */
bool resource_list_has_related(const ResourceList *list, const char *name);

/* Checks a name and an amount that a user has given, and adds them. A name may be given once. */
bool resource_list_add_checked(ResourceList *list, const char *name, int64_t amount,
                               bool allows_alternatives, Error *error);

/* Adds "gpu:a100=2,license:matlab" with resource_list_add_checked. An amount that is left out is 1.
 * Memory may have a unit. The caller frees the list even on failure. */
bool resource_list_parse(const char *text, bool allows_alternatives, ResourceList *list,
                         Error *error);

/* Appends the list in the form that resource_list_parse reads. */
void resource_list_format(const ResourceList *list, TextBuffer *text);

/* A whole set as text for the database, such as "cores=8,gpu=2,gpu:a100=2". What runs hold may pass
 * the limits on what users give, so parsing checks only the form. It adds to a zeroed set, whose
 * `named` the caller frees even on failure. */
void resource_set_format_stored(const ResourceSet *set, TextBuffer *text);
bool resource_set_parse_stored(const char *text, ResourceSet *set, Error *error);

/* Moves the common resources from the list to `size`, and gives `size` at least the list's GPUs.
 * Fails if the two disagree. An amount of 0 in `size` disagrees with nothing. */
bool resource_list_fold(ResourceList *list, OptionalAmount size[RESOURCE_COUNT], Error *error);

bool resource_list_equal(const ResourceList *a, const ResourceList *b);
ResourceList resource_list_copy(const ResourceList *list);
void resource_list_free(ResourceList *list);

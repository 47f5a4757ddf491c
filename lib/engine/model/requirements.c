#include "lib/engine/model/requirements.h"

typedef struct SharedRequirements {
    Requirements requirements; /* first, so that pointers convert both ways */
    bool is_marked;
    UT_hash_handle hh;
    char key[]; /* every field as text, each with its NUL; `requirements` points into it */
} SharedRequirements;

/* Returns where the text begins in the key. */
static size_t append_to_key(TextBuffer *key, const char *text)
{
    size_t offset = key->count;
    size_t size = (text != NULL ? strlen(text) : 0) + 1;
    ARRAY_RESERVE(*key, offset + size);
    memcpy(key->items + offset, text != NULL ? text : "", size);
    key->count += size;
    return offset;
}

const Requirements *requirements_share(RequirementsTable *table, const Requirements *wanted)
{
    if (wanted->resources.count == 0 && !wanted->exclusive && !text_is_given(wanted->features) &&
        !text_is_given(wanted->nodes) && !text_is_given(wanted->excluded_nodes)) {
        return NULL;
    }
    TextBuffer key = {0};
    resource_list_format(&wanted->resources, &key);
    append_to_key(&key, wanted->exclusive ? " exclusive" : "");
    size_t features = append_to_key(&key, wanted->features);
    size_t nodes = append_to_key(&key, wanted->nodes);
    size_t excluded_nodes = append_to_key(&key, wanted->excluded_nodes);

    SharedRequirements *shared = NULL;
    HASH_FIND(hh, table->head, key.items, key.count, shared);
    if (shared == NULL) {
        shared = memory_new(1, sizeof(*shared) + key.count);
        memcpy(shared->key, key.items, key.count);
        shared->requirements = (Requirements){
            .resources = resource_list_copy(&wanted->resources),
            .features = shared->key + features,
            .nodes = shared->key + nodes,
            .excluded_nodes = shared->key + excluded_nodes,
            .exclusive = wanted->exclusive,
        };
        HASH_ADD(hh, table->head, key, key.count, shared);
    }
    ARRAY_FREE(key);
    return &shared->requirements;
}

const Requirements *requirements_or_none(const Requirements *requirements)
{
    static const Requirements none = {.features = "", .nodes = "", .excluded_nodes = ""};
    return requirements != NULL ? requirements : &none;
}

const ResourceList *requirements_share_resources(RequirementsTable *table,
                                                 const ResourceList *resources)
{
    Requirements wanted = {.resources = *resources};
    return &requirements_or_none(requirements_share(table, &wanted))->resources;
}

size_t requirements_count(const RequirementsTable *table)
{
    return HASH_COUNT(table->head);
}

void requirements_mark(const Requirements *requirements)
{
    if (requirements != NULL) {
        ((SharedRequirements *)requirements)->is_marked = true;
    }
}

void requirements_sweep(RequirementsTable *table)
{
    SharedRequirements *shared = table->head;
    HASH_CLEAR(hh, table->head);
    while (shared != NULL) {
        SharedRequirements *next = shared->hh.next;
        if (shared->is_marked) {
            size_t key_length = shared->hh.keylen;
            shared->is_marked = false;
            HASH_ADD(hh, table->head, key, key_length, shared);
        } else {
            resource_list_free(&shared->requirements.resources);
            free(shared);
        }
        shared = next;
    }
}

/* Features */

#define FEATURE_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ._-+/:=" DIGITS

bool features_check(const char *features, bool allows_alternatives, Error *error)
{
    if (strlen(features) > FEATURES_LENGTH_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "the features may have %d characters in all",
                    FEATURES_LENGTH_MAX);
    }
    bool is_valid = true;
    for (const char *at = features; is_valid && *at != '\0';) {
        size_t length = strspn(at, FEATURE_CHARACTERS);
        bool goes_on = at[length] == ',' || (allows_alternatives && at[length] == '|');
        at += length + goes_on;
        is_valid = length > 0 && goes_on == (*at != '\0');
    }
    return is_valid || FAIL(error, ERROR_INVALID_ARGUMENT,
                            "'%.80s' is not a list of features; write them as in %s, with letters, "
                            "digits and the signs . _ - + / : =",
                            features, allows_alternatives ? "avx512,amd|intel" : "amd,avx512");
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char *features_normalize(const char *features)
{
    char *copy = memory_copy_text(features);
    ARRAY(char *) items = {0};
    for (char *rest = copy; rest != NULL;) {
        ARRAY_PUSH(items, strsep(&rest, ","));
    }
    ARRAY_SORT(items, compare_texts);
    TextBuffer sorted = {0};
    for (size_t i = 0; i < items.count; i++) {
        if (i == 0 || strcmp(items.items[i], items.items[i - 1]) != 0) {
            text_append(&sorted, "%s%s", i > 0 ? "," : "", items.items[i]);
        }
    }
    ARRAY_FREE(items);
    free(copy);
    return sorted.items;
}

static bool has_feature(const char *present, const char *feature, size_t length)
{
    for (const char *at = present; *at != '\0';) {
        size_t own_length = strcspn(at, ",");
        if (own_length == length && strncmp(at, feature, length) == 0) {
            return true;
        }
        at += own_length + (at[own_length] == ',');
    }
    return false;
}

bool features_match(const char *wanted, const char *present)
{
    bool has_alternative = false;
    for (const char *at = wanted; *at != '\0';) {
        size_t length = strcspn(at, ",|");
        has_alternative = has_alternative || has_feature(present, at, length);
        if (at[length] != '|' && !has_alternative) {
            return false;
        }
        has_alternative = has_alternative && at[length] == '|';
        at += length + (at[length] != '\0');
    }
    return true;
}

#include "lib/engine/model/resource_list.h"

#include <inttypes.h>

#include "lib/common/units.h"

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ._-+/" DIGITS

/* Names */

bool resource_name_check(const char *name, bool allows_alternatives, Error *error)
{
    size_t length = strspn(name, WORD_CHARACTERS);
    const char *at = name + length;
    for (char separator = ':'; length > 0 && *at == separator; separator = '|') {
        length = strspn(at + 1, WORD_CHARACTERS);
        at += 1 + length;
    }
    if (length == 0 || *at != '\0' || at - name > RESOURCE_NAME_LENGTH_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "'%.80s' is not a resource; write NAME or NAME:TYPE, as in fpga or gpu:a100, "
                    "with up to %d letters, digits and the signs . _ - + /, and the amount after =",
                    name, RESOURCE_NAME_LENGTH_MAX);
    }
    return allows_alternatives || strchr(name, '|') == NULL ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "'%s' has alternatives, which only a job may ask for; give one type", name);
}

Resource resource_name_common(const char *name)
{
    static const struct {
        const char *name;
        Resource resource;
    } common[] = {
        {"cores", RESOURCE_CORES},   {GPU_NAME, RESOURCE_GPUS}, {"gpus", RESOURCE_GPUS},
        {"memory", RESOURCE_MEMORY}, {"nodes", RESOURCE_NODES},
    };
    for (size_t i = 0; i < COUNT_OF(common); i++) {
        if (strcmp(name, common[i].name) == 0) {
            return common[i].resource;
        }
    }
    return RESOURCE_COUNT;
}

bool resource_names_are_related(const char *a, const char *b)
{
    size_t length = strcspn(a, ":");
    return strncmp(a, b, length) == 0 && (b[length] == ':' || b[length] == '\0');
}

/* `types` is the rest of a name from its colon on. */
static bool has_type(const char *types, const char *type, size_t length)
{
    for (const char *at = types; *at != '\0'; at += 1 + strcspn(at + 1, "|")) {
        if (strcspn(at + 1, "|") == length && strncmp(at + 1, type, length) == 0) {
            return true;
        }
    }
    return false;
}

bool resource_name_matches(const char *wanted, const char *name)
{
    size_t length = strcspn(wanted, ":");
    if (!resource_names_are_related(wanted, name)) {
        return false;
    }
    const char *type = name + length;
    return wanted[length] == '\0' ||
           (*type != '\0' && has_type(wanted + length, type + 1, strlen(type + 1)));
}

bool resource_names_overlap(const char *a, const char *b)
{
    size_t length = strcspn(a, ":");
    if (!resource_names_are_related(a, b)) {
        return false;
    }
    bool overlap = a[length] == '\0' || b[length] == '\0';
    for (const char *at = a + length; !overlap && *at != '\0'; at += 1 + strcspn(at + 1, "|")) {
        overlap = has_type(b + length, at + 1, strcspn(at + 1, "|"));
    }
    return overlap;
}

/* Lists */

void resource_list_add(ResourceList *list, const char *name, int64_t amount)
{
    size_t position = 0;
    while (position < list->count && strcmp(list->items[position].name, name) < 0) {
        position++;
    }
    if (position == list->count || strcmp(list->items[position].name, name) != 0) {
        ARRAY_INSERT(*list, position, ((NamedAmount){memory_copy_text(name), 0}));
    }
    NamedAmount *item = &list->items[position];
    item->amount = amount_add(item->amount, amount);
    if (item->amount == 0) {
        free(item->name);
        ARRAY_REMOVE(*list, position);
    }
}

void resource_list_add_all(ResourceList *sum, const ResourceList *term, int64_t times)
{
    ARRAY_FOREACH(const NamedAmount, item, *term) {
        resource_list_add(sum, item->name, amount_multiply(item->amount, times));
    }
}

int64_t resource_list_get(const ResourceList *list, const char *name)
{
    ARRAY_FOREACH(const NamedAmount, item, *list) {
        if (strcmp(item->name, name) == 0) {
            return item->amount;
        }
    }
    return 0;
}

int64_t resource_list_total(const ResourceList *list, const char *wanted)
{
    int64_t total = 0;
    ARRAY_FOREACH(const NamedAmount, item, *list) {
        total = amount_add(total, resource_name_matches(wanted, item->name) ? item->amount : 0);
    }
    return total;
}

int64_t resource_set_total(const ResourceSet *set, const char *wanted)
{
    Resource common = resource_name_common(wanted);
    return common != RESOURCE_COUNT ? set->size.of[common]
                                    : resource_list_total(&set->named, wanted);
}

bool resource_list_has_related(const ResourceList *list, const char *name)
{
    ARRAY_FOREACH(const NamedAmount, item, *list) {
        if (resource_names_are_related(item->name, name)) {
            return true;
        }
    }
    return false;
}

static bool check_is_new(const ResourceList *list, const char *name, Error *error)
{
    ARRAY_FOREACH(const NamedAmount, item, *list) {
        /* All GPUs may be given beside the types of some. */
        bool is_total = (strcmp(name, GPU_NAME) == 0) != (strcmp(item->name, GPU_NAME) == 0);
        if (!is_total && resource_names_overlap(item->name, name)) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "resources '%s' and '%s' may mean the same thing; give each type once",
                        item->name, name);
        }
    }
    return list->count < RESOURCE_LIST_MAX ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "give at most %d resources", RESOURCE_LIST_MAX);
}

static bool check_may_have_type(const char *name, Error *error)
{
    int length = (int)strcspn(name, ":");
    Resource common = resource_name_common(units_format("%.*s", length, name).text);
    if (name[length] == '\0' || common == RESOURCE_COUNT || resource_name_is_gpu(name)) {
        return true;
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is not a resource; %s", name,
                common == RESOURCE_GPUS ? "write gpu:TYPE" : "use a feature to tell nodes apart");
}

bool resource_name_check_single(const char *name, Error *error)
{
    return resource_name_check(name, false, error) && check_may_have_type(name, error);
}

bool resource_list_add_checked(ResourceList *list, const char *name, int64_t amount,
                               bool allows_alternatives, Error *error)
{
    if (!resource_name_check(name, allows_alternatives, error) ||
        !check_may_have_type(name, error) || !check_is_new(list, name, error)) {
        return false;
    }
    if (amount < 0 || amount > RESOURCE_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "%s must be from 0 to 10^12, not %" PRId64, name,
                    amount);
    }
    resource_list_add(list, name, amount);
    return true;
}

/* Cuts `item` at its equals sign. */
static bool parse_item(char *item, bool allows_alternatives, ResourceList *list, Error *error)
{
    char *amount_text = item;
    const char *name = strsep(&amount_text, "=");
    int64_t amount = 1;
    if (amount_text != NULL && !(resource_name_common(name) == RESOURCE_MEMORY
                                     ? units_parse_memory(amount_text, &amount, error)
                                     : units_parse_count(amount_text, &amount, error))) {
        return FAIL_IN(error, "resource '%.80s'", name);
    }
    return resource_list_add_checked(list, name, amount, allows_alternatives, error);
}

bool resource_list_parse(const char *text, bool allows_alternatives, ResourceList *list,
                         Error *error)
{
    if (!text_is_given(text)) {
        return true;
    }
    char *copy = memory_copy_text(text);
    bool is_valid = true;
    for (char *rest = copy; is_valid && rest != NULL;) {
        is_valid = parse_item(strsep(&rest, ","), allows_alternatives, list, error);
    }
    free(copy);
    return is_valid;
}

void resource_list_format(const ResourceList *list, TextBuffer *text)
{
    text_append(text, "%s", "");
    ARRAY_FOREACH(const NamedAmount, item, *list) {
        text_append(text, "%s%s=%" PRId64, item != list->items ? "," : "", item->name,
                    item->amount);
    }
}

void resource_set_format_stored(const ResourceSet *set, TextBuffer *text)
{
    static const char *const names[RESOURCE_COUNT] = {"cores", GPU_NAME, "memory", "nodes"};
    for (Resource i = RESOURCE_CORES; i < RESOURCE_COUNT; i++) {
        if (i == RESOURCE_CORES || set->size.of[i] > 0) {
            text_append(text, "%s%s=%" PRId64, i == RESOURCE_CORES ? "" : ",", names[i],
                        set->size.of[i]);
        }
    }
    text_append(text, "%s", set->named.count > 0 ? "," : "");
    resource_list_format(&set->named, text);
}

bool resource_set_parse_stored(const char *text, ResourceSet *set, Error *error)
{
    char *copy = memory_copy_text(text);
    bool is_valid = true;
    for (char *rest = copy; is_valid && text_is_given(rest);) {
        char *amount_text = strsep(&rest, ",");
        const char *name = strsep(&amount_text, "=");
        int64_t amount = 0;
        is_valid = resource_name_check(name, false, error) &&
                   units_parse_count(amount_text != NULL ? amount_text : "", &amount, error);
        Resource common = resource_name_common(name);
        if (common != RESOURCE_COUNT) {
            set->size.of[common] = amount;
        } else {
            resource_list_add(&set->named, name, amount);
        }
    }
    free(copy);
    return is_valid;
}

bool resource_list_fold(ResourceList *list, OptionalAmount size[RESOURCE_COUNT], Error *error)
{
    for (size_t i = list->count; i > 0; i--) {
        NamedAmount item = list->items[i - 1];
        Resource common = resource_name_common(item.name);
        if (common == RESOURCE_COUNT) {
            continue;
        }
        int64_t given = amount_or(size[common], 0);
        if (given != 0 && given != item.amount) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "there are two amounts of %s, %" PRId64 " and %" PRId64 "; give one",
                        resource_name(common), given, item.amount);
        }
        size[common] = amount_given(item.amount);
        resource_list_add(list, item.name, -item.amount);
    }
    int64_t typed = resource_list_total(list, GPU_NAME);
    int64_t gpus = amount_or(size[RESOURCE_GPUS], 0);
    if (gpus != 0 && gpus < typed) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the types add up to %" PRId64 " GPUs, but %" PRId64
                    " are given in all; leave the total out",
                    typed, gpus);
    }
    if (typed > gpus) {
        size[RESOURCE_GPUS] = amount_given(typed);
    }
    return true;
}

bool resource_list_equal(const ResourceList *a, const ResourceList *b)
{
    bool equal = a->count == b->count;
    for (size_t i = 0; equal && i < a->count; i++) {
        equal = a->items[i].amount == b->items[i].amount &&
                strcmp(a->items[i].name, b->items[i].name) == 0;
    }
    return equal;
}

ResourceList resource_list_copy(const ResourceList *list)
{
    ResourceList copy = {0};
    ARRAY_FOREACH(const NamedAmount, item, *list) {
        ARRAY_PUSH(copy, ((NamedAmount){memory_copy_text(item->name), item->amount}));
    }
    return copy;
}

void resource_list_free(ResourceList *list)
{
    ARRAY_FOREACH(NamedAmount, item, *list) {
        free(item->name);
    }
    ARRAY_FREE(*list);
}

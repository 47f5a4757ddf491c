#include "daemon/store/resource_sums.h"

#include "lib/engine/model/run.h"

enum {
    AMOUNT_LENGTH_MAX = 20
};

/* No name of a resource has a character that JSON escapes. The caller frees the result. */
static char *format_sums(const ResourceList *list, int64_t times)
{
    size_t size = sizeof("{}");
    ARRAY_FOREACH(const NamedAmount, item, *list) {
        size += strlen(item->name) + strlen(",\"\":") + AMOUNT_LENGTH_MAX;
    }
    char *text = memory_allocate(size);
    char *end = stpcpy(text, "{");
    ARRAY_FOREACH(const NamedAmount, item, *list) {
        end = stpcpy(end, item == list->items ? "\"" : ",\"");
        end = stpcpy(stpcpy(end, item->name), "\":");
        sqlite3_snprintf(AMOUNT_LENGTH_MAX + 1, end, "%lld",
                         (long long)amount_multiply(item->amount, times));
        end += strlen(end);
    }
    stpcpy(end, "}");
    return text;
}

static void add_text(const char *text, ResourceList *sums)
{
    char name[RESOURCE_NAME_LENGTH_MAX + 1];
    while (text != NULL && (text[0] == '{' || text[0] == ',') && text[1] == '"') {
        const char *first = text + 2;
        size_t length = strcspn(first, "\"");
        if (length >= sizeof(name) || !text_starts_with(first + length, "\":")) {
            return;
        }
        memcpy(name, first, length);
        name[length] = '\0';
        char *end = NULL;
        resource_list_add(sums, name, strtoll(first + length + 2, &end, 10));
        text = end;
    }
}

static void add_resources(sqlite3_context *context, int count, sqlite3_value **values)
{
    ResourceList sums = {0};
    for (int i = 0; i < count; i++) {
        add_text((const char *)sqlite3_value_text(values[i]), &sums);
    }
    sqlite3_result_text(context, format_sums(&sums, 1), -1, free);
    resource_list_free(&sums);
}

int resource_sums_define(sqlite3 *handle)
{
    return sqlite3_create_function(handle, "add_resources", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                   NULL, add_resources, NULL, NULL);
}

void query_bind_resource_sums(Query *query, const ResourceList *list, int64_t times)
{
    char *text = format_sums(list, times);
    query_bind_copied_text(query, text);
    free(text);
}

void query_add_resource_sums(Query *query, ResourceList *sums)
{
    add_text(query_text(query), sums);
}

ResourceList query_resource_list(Query *query)
{
    ResourceList list = {0};
    const char *text = query_text(query);
    char *copy = text_is_given(text) ? memory_copy_text(text) : NULL;
    for (char *rest = copy; rest != NULL;) {
        char *amount = strsep(&rest, ",");
        const char *name = strsep(&amount, "=");
        if (amount == NULL || !text_has_only(amount, DIGITS)) {
            database_fail_damaged(query->database, "a list of resources is unreadable");
        } else {
            resource_list_add(&list, name, strtoll(amount, NULL, 10));
        }
    }
    free(copy);
    return list;
}

ResourceList query_held(Query *query)
{
    Resources size;
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        size.of[i] = query_integer(query);
    }
    ResourceList asked = query_resource_list(query);
    ResourceList held = query_resource_list(query);
    if (held.count == 0) {
        ARRAY_FREE(held);
        held = held_resources_list(NULL, &size, &asked);
    }
    resource_list_free(&asked);
    return held;
}

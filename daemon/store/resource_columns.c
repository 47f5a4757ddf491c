#include "daemon/store/resource_columns.h"

#include "daemon/store/resource_sums.h"

static void bind_list(Query *query, const ResourceList *list)
{
    if (list == NULL) {
        query_bind(query, (OptionalAmount){0});
        return;
    }
    TextBuffer text = {0};
    resource_list_format(list, &text);
    query_bind_copied_text(query, text.items);
    ARRAY_FREE(text);
}

static void bind_owned(Query *query, const void *field)
{
    const ResourceList *list = field;
    bind_list(query, list->count > 0 ? list : NULL);
}

static void read_owned(Query *query, void *field, UNUSED const Engine *engine)
{
    *(ResourceList *)field = query_resource_list(query);
}

static void bind_shared(Query *query, const void *field)
{
    bind_list(query, *(const ResourceList *const *)field);
}

static void read_shared(Query *query, void *field, const Engine *engine)
{
    bool is_null = sqlite3_column_type(query->statement, query->column) == SQLITE_NULL;
    ResourceList list = query_resource_list(query);
    *(const ResourceList **)field =
        is_null ? NULL : requirements_share_resources(engine_site(engine)->requirements, &list);
    resource_list_free(&list);
}

const ColumnType owned_resources_column = {bind_owned, read_owned};
const ColumnType shared_resources_column = {bind_shared, read_shared};

#include "daemon/store/requirements.h"

Requirements query_requirements(Query *query)
{
    Requirements requirements = {0};
    Error error;
    if (!resource_list_parse(query_text(query), true, &requirements.resources, &error)) {
        error_add_context(&error, "a job's resources");
        database_fail_damaged(query->database, error.message);
    }
    requirements.features = query_text(query);
    requirements.nodes = query_text(query);
    requirements.excluded_nodes = query_text(query);
    requirements.exclusive = query_integer(query) != 0;
    return requirements;
}

static const Requirements *read_shared_requirements(Query *query, const Engine *engine)
{
    Requirements stored = query_requirements(query);
    const Requirements *shared = requirements_share(engine_site(engine)->requirements, &stored);
    resource_list_free(&stored.resources);
    return shared;
}

static void bind_resources(Query *query, const void *field)
{
    const Requirements *requirements = *(const Requirements *const *)field;
    TextBuffer text = {0};
    if (requirements != NULL) {
        resource_list_format(&requirements->resources, &text);
    }
    query_bind_buffer(query, &text);
}

static const char *null_if_empty(const char *text)
{
    return text_is_given(text) ? text : NULL;
}

DEFINE_READ(all, const Requirements *, *field = read_shared_requirements(query, engine))
DEFINE_READ(nothing, const Requirements *, READ_WITH_PREVIOUS)

typedef const Requirements *Shared;
DEFINE_BIND(features, Shared, null_if_empty(requirements_or_none(*field)->features))
DEFINE_BIND(nodes, Shared, null_if_empty(requirements_or_none(*field)->nodes))
DEFINE_BIND(excluded_nodes, Shared, null_if_empty(requirements_or_none(*field)->excluded_nodes))
DEFINE_BIND(exclusive, Shared, ((OptionalAmount){requirements_or_none(*field)->exclusive, 1}))

const ColumnType required_resources_column = {bind_resources, read_all};
const ColumnType required_features_column = {bind_features, read_nothing};
const ColumnType allowed_nodes_column = {bind_nodes, read_nothing};
const ColumnType excluded_nodes_column = {bind_excluded_nodes, read_nothing};
const ColumnType required_exclusive_column = {bind_exclusive, read_nothing};

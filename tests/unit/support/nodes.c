#include "tests/unit/support/nodes.h"

TestSite *site_create_on_nodes(void)
{
    TestSite *site = site_create(1);
    change_partition(site, (PartitionEdit){.capacity[RESOURCE_CORES] = amount_given(0)});
    return site;
}

ResourceList resources_from(const char *text, OptionalAmount size[RESOURCE_COUNT])
{
    ResourceList list = {0};
    Error error;
    if (!resource_list_parse(text, true, &list, &error) ||
        !resource_list_fold(&list, size, &error)) {
        ck_abort_msg("%s: %s", text, error.message);
    }
    return list;
}

bool try_nodes(TestSite *site, NodeAction action, NodeEdit edit)
{
    NodeCommand command = {site->partition->cluster, action, &edit, .edit_count = 1};
    NodesChanged changed = {0};
    bool is_done = nodes_apply(site->engine, &command, &changed, &site->error);
    site_commit(site);
    return is_done;
}

void add_nodes(TestSite *site, const char *names, const char *resources, const char *features)
{
    const char *partition = site->partition->entity.name;
    NodeEdit edit = {names, .features = features, .partitions = &partition, .partition_count = 1};
    edit.resources = resources_from(resources, edit.capacity);
    ASSERT_DONE(site, try_nodes(site, NODES_ADD, edit));
    resource_list_free(&edit.resources);
}

void set_node_state(TestSite *site, const char *names, NodeState state)
{
    ASSERT_DONE(site, try_nodes(site, NODES_CHANGE, (NodeEdit){names, .state = state}));
}

void set_cluster_resources(TestSite *site, const char *resources)
{
    ResourceList list = resources_from(resources, (OptionalAmount[RESOURCE_COUNT]){0});
    ASSERT_DONE(site,
                cluster_set_resources(site->engine, site->partition->cluster, &list, &site->error));
    resource_list_free(&list);
    site_commit(site);
}

bool try_asking(TestSite *site, JobEvent event, const char *resources)
{
    event.edit.resources = resources_from(resources, event.edit.size);
    bool is_accepted = try_event(site, event);
    resource_list_free(&event.edit.resources);
    return is_accepted;
}

void submit_asking(TestSite *site, const char *id, const char *owner, const char *resources,
                   int64_t time_limit)
{
    JobEvent event = submission(site, id, owner, 0, time_limit);
    ASSERT_DONE(site, try_asking(site, event, resources));
}

void start_on(TestSite *site, const char *id, const char *nodes)
{
    apply_event(site, (JobEvent){.kind = EVENT_START, .id = id, .nodes = nodes});
}

const char *placement_text(TestSite *site, const Placement *placement)
{
    TextBuffer text = {0};
    text_append(&text, "%s", "");
    if (placement != NULL) {
        placement_format(placement, &text);
    }
    free(site->text);
    site->text = text.items;
    return site->text;
}

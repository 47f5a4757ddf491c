#include "lib/engine/model/cluster.h"

#include "lib/engine/commands/engine.h"

Cluster *cluster_ensure(Engine *engine, const char *name)
{
    Registry *clusters = &engine->clusters;
    Cluster *cluster =
        registry_ensure(clusters, &clusters->names, ENTITY_CLUSTER, name, sizeof(*cluster));
    cluster->entity.removed = false;
    changes_note_entity(&engine->changes, &cluster->entity);
    return cluster;
}

void cluster_remove_if_unused(Engine *engine, Cluster *cluster)
{
    for (const Partition *at = partition_next(engine, NULL); at; at = partition_next(engine, at)) {
        if (at->cluster == cluster) {
            return;
        }
    }
    cluster->entity.removed = true;
    changes_note_entity(&engine->changes, &cluster->entity);
}

void cluster_hear(Engine *engine, Cluster *cluster)
{
    if (cluster->heard_time != engine->now) {
        cluster->heard_time = engine->now;
        changes_note_entity(&engine->changes, &cluster->entity);
    }
}

/* The tables of the clusters' nodes and of their kinds. site.c saves and loads them with the other
 * entities. */
#pragma once

#include "daemon/store/record.h"

/* Writes the nodes of the change set, and the kinds that are new. Their partitions and clusters
 * must have been written. */
void nodes_save(Database *database, const Site *site, const Changes *changes);

/* Call it once the partitions have been loaded. */
void nodes_load(Database *database, Engine *engine);

/* For a Node that holds pooled resources. The column is only written: read it with the function
 * below. */
extern const ColumnType pooled_column;

/* Reads the next column as named resources. The caller frees the list. */
ResourceList query_named_resources(Query *query);

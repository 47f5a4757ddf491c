/* Reads a table of nodes: a sheet with a row for each node, or for each host list of like nodes.
 * docs/replay.md has its columns. */
#pragma once

#include <fairshare/v1/nodes.pb-c.h>

#include "client/import/remarks.h"
#include "lib/engine/commands/nodes.h"

/* Empty when zeroed. */
typedef struct {
    ARRAY(NodeEdit) rows; /* in file order; it owns their resources, and the arena has the rest */
    Registry partitions;  /* those that any row names */
    Arena arena;
} NodeTable;

/* The file may be gzipped, and "-" is standard input. Fails if any row is bad, and `remarks` then
 * has the first few of those. Call node_table_free even if this fails. */
bool node_table_read(NodeTable *table, const char *path, Remarks *remarks, Error *error);

/* The message borrows the row's partitions. */
Fairshare__V1__NodeEdit *node_row_to_message(Arena *arena, const NodeEdit *row);

/* Joins each run of rows that differ only in their names, so that a large table fits one request.
 */
void node_table_join_rows(NodeTable *table);

void node_table_free(NodeTable *table);

/* Makes the share tree agree with a list of rows: all of the rows, or none. Nothing is removed. */
#pragma once

#include "lib/engine/commands/engine.h"

/* Why one row of an import is refused. */
typedef struct {
    int line;
    Error error;
} RowProblem;

typedef ARRAY(RowProblem) RowProblems;

/* What is not given stays as it is. The text is borrowed. */
typedef struct {
    int line;
    const char *project;
    const char *user;      /* NULL or empty for a project */
    const char *parent;    /* of the project: empty for the top, NULL for not given */
    OptionalAmount shares; /* of the membership, if there is a user */
    const char *rate;
} TreeRow;

typedef struct {
    const Domain *domain;
    const TreeRow *rows;
    size_t row_count;
    bool is_dry_run;
} TreeImport;

typedef struct {
    int64_t added;
    int64_t changed;
    int64_t unchanged;
} TreeImportCounts;

/* Empty when zeroed. The caller frees the problems, of which there are at most 100. */
typedef struct {
    TreeImportCounts projects;
    TreeImportCounts members;
    int64_t moved_with_usage; /* the number of projects that move and have usage */
    RowProblems problems;
} TreeImportResult;

/* Returns whether the rows were applied. They are not in a dry run, or if there are problems. */
bool tree_import(Engine *engine, const TreeImport *import, TreeImportResult *result);

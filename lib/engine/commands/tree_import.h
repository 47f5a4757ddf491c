/* Brings the share tree in line with a list of rows: whole, or not at all. Nothing is removed. */
#pragma once

#include "lib/engine/commands/engine.h"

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
    int64_t moved_with_usage; /* projects */
    RowProblems problems;
} TreeImportResult;

/* Returns whether it was applied. */
bool tree_import(Engine *engine, const TreeImport *import, TreeImportResult *result);

/* Enters awards, projects and members from the rows of a spreadsheet: all of the rows, or none.
 *
 * A row that describes what is there already changes nothing, so a file can be imported again. */
#pragma once

#include "lib/engine/commands/allocations.h"
#include "lib/engine/commands/tree_import.h"

/* Text that is NULL or empty, and an amount of 0, are not given. */
typedef struct {
    int line;
    const char *project;
    const char *parent;
    int64_t amount;
    const char *date;
    const char *reason;
    char *const *users;
    size_t user_count;
    OptionalAmount user_shares; /* the shares of each of those users */
    OptionalAmount shares;
    const char *rate;
} AwardRow;

typedef struct {
    Domain *domain;
    const AwardRow *rows;
    size_t row_count;
    int64_t year;        /* as for ledger_resolve_date */
    const char *date;    /* for rows that have none */
    Signature signature; /* with the reason for rows that have none */
    bool is_dry_run;
} AwardImport;

/* All that the rows say about one project. The text is borrowed from the rows. */
typedef struct {
    Entity entity;
    /* The rows merged, without their users. Its line is that of the first row with an amount, or
     * else that of the first row. */
    AwardRow merged;
    bool is_new;
    bool gets_award;
    EntryDate date;
    ARRAY(const char *) new_users;
    NameTable members; /* the users that the rows name; valid only during the import */
} ImportedProject;

/* Empty when zeroed. */
typedef struct {
    Registry projects;    /* of ImportedProject, in the order first named */
    RowProblems problems; /* by line */
} AwardImportResult;

/* Returns whether the rows were applied. They are not in a dry run, or if there are problems. */
bool award_import(Engine *engine, const AwardImport *import, AwardImportResult *result);

void award_import_result_free(AwardImportResult *result);

/* Enters awards, projects and members from the rows of a spreadsheet: all of them, or none.
 *
 * What is there already as a row describes it is no change, so a file can be imported again. */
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
    OptionalAmount user_shares; /* of each of them */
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

typedef struct {
    const char *user;
    int64_t shares;
} UserShares;

/* All that the rows say of one project. The text is borrowed from them. */
typedef struct {
    Entity entity;
    AwardRow said; /* without users; its line is the first with an amount, or else the first */
    bool is_new;
    bool gets_award;
    EntryDate date;
    ARRAY(const char *) new_users;
    ARRAY(UserShares) user_shares;
    NameTable members; /* those that the rows name; only while they are checked */
} ImportedProject;

/* Empty when zeroed. */
typedef struct {
    Registry projects;    /* of ImportedProject, in the order first named */
    RowProblems problems; /* by line */
} AwardImportResult;

/* Returns whether it was applied: not in a dry run, nor if there are problems. */
bool award_import(Engine *engine, const AwardImport *import, AwardImportResult *result);

void award_import_result_free(AwardImportResult *result);

/* The columns of sacct: their titles, which of them are read, and what their text looks like.
 *
 * The readers of sacct's table and of its JSON both produce a SacctFields for each job, and hand
 * it to a SacctSink. So sacct.c interprets both formats with the same code. */
#pragma once

#include "client/import/text_file.h"

#define SACCT_COMMAND                                                                              \
    "SLURM_TIME_FORMAT=%s sacct -a -X -P --duplicates -S 1970-01-02 -E now -s "                    \
    "CD,CA,F,TO,NF,PR,BF,DL,OOM,RQ,RS -o JobID,JobIDRaw,User,"                                     \
    "Account,Partition,QOS,Submit,Eligible,Start,End,ElapsedRaw,Timelimit,AllocTRES,State,"        \
    "Cluster,NodeList"

/* The error code for a fault in one row that makes the whole file unusable. An error with any other
 * code only skips its row. */
#define SACCT_FILE_ERROR ERROR_FAILED_PRECONDITION

typedef enum {
    SACCT_ID,
    SACCT_RAW_ID,
    SACCT_USER,
    SACCT_ACCOUNT,
    SACCT_PARTITION,
    SACCT_QOS,
    SACCT_CLUSTER,
    SACCT_SUBMIT,
    SACCT_ELIGIBLE,
    SACCT_START,
    SACCT_END,
    SACCT_ELAPSED,
    SACCT_RAW_ELAPSED,
    SACCT_SUSPENDED,
    SACCT_LIMIT,
    SACCT_RAW_LIMIT,
    SACCT_CPUS,
    SACCT_NODES,
    SACCT_TRES,
    SACCT_GRES,
    SACCT_BILLING,
    SACCT_STATE,
    SACCT_NODE_LIST,
    SACCT_FIELD_COUNT,
    /* The kinds of column that are not read. */
    SACCT_OTHER_NUMBER, /* empty, or it begins with a digit */
    SACCT_OTHER_WORD,   /* any text that Slurm makes itself */
    SACCT_FREE_TEXT,    /* may hold the separator or a line break; so may any unknown column */
} SacctField;

/* One row. Each text is trimmed, and is empty if the file lacks the column. The sink may modify
 * the text. */
typedef struct {
    int64_t line;
    const bool *has; /* for each field, whether the file has the column */
    char *text[SACCT_FIELD_COUNT];
    bool is_cut[SACCT_FIELD_COUNT]; /* truncated by a column of fixed width */
} SacctFields;

/* Receives the rows of a file. If `fault` is not NULL, the row could not be split into fields,
 * and only its line is set. Reading stops if `take` fails. */
typedef struct {
    bool (*take)(void *context, const SacctFields *fields, const Error *fault, Error *error);
    void *context;
} SacctSink;

/* The two readers, in sacct_table.c and sacct_json.c. sacct_table_read fails if the file lacks a
 * column that every run needs. `titles` names the columns of a file that has no header, separated
 * by commas; or is NULL. */
bool sacct_table_read(Lines *lines, const char *titles, SacctSink sink, Error *error);
bool sacct_json_read(Lines *lines, SacctSink sink, Error *error);

/* The field with that title. Blanks and quotes around the title, its letter case and a width
 * such as "%20" are ignored. */
SacctField sacct_field_of(const char *title, size_t length);

const char *sacct_field_title(SacctField field);

/* Whether sacct could print this text in the field's column, for a job. Returns true if unsure. */
bool sacct_field_may_hold(SacctField field, const char *text);

/* Returns false for "Unknown", "None" and empty text. */
bool sacct_time_is_known(const char *text);

/* Appends to the error's message the sacct command whose output can be read. Always returns
 * false. */
bool sacct_suggest_command(Error *error);

/* As FAIL, followed by sacct_suggest_command. */
#define SACCT_FAIL(error, ...) (error_set(error, __VA_ARGS__), sacct_suggest_command(error))

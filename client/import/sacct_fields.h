/* The columns of sacct: their titles, which of them are read, and what their text looks like. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "lib/common/error.h"

#define SACCT_COMMAND                                                                              \
    "SLURM_TIME_FORMAT=%s sacct -a -X -P --duplicates -S 1970-01-02 -E now -s "                    \
    "CD,CA,F,TO,NF,PR,BF,DL,OOM,RQ,RS -o JobID,JobIDRaw,User,"                                     \
    "Account,Partition,QOS,Submit,Eligible,Start,End,ElapsedRaw,Timelimit,AllocTRES,State,Cluster"

/* The code of an error in a row that shows all the file to be wrong. Any other skips its row. */
#define SACCT_FILE_IS_UNFIT ERROR_FAILED_PRECONDITION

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
    SACCT_FIELD_COUNT,
    /* Those that are not read. */
    SACCT_OTHER_NUMBER, /* empty, or it begins with a digit */
    SACCT_OTHER_WORD,   /* any text that Slurm makes itself */
    SACCT_FREE_TEXT,    /* may hold the separator or a line break; so may any unknown column */
} SacctField;

/* One row. The text is trimmed, and empty for a column that is not there. A reader may cut it. */
typedef struct {
    int64_t line;
    const bool *has; /* for each field, whether the file has the column */
    char *text[SACCT_FIELD_COUNT];
    bool is_cut[SACCT_FIELD_COUNT]; /* by a fixed width */
} SacctFields;

/* What the rows of a file are handed to. With a `fault`, the row could not be split into its
 * fields, and only its line is set. Reading stops if it fails. */
typedef struct {
    bool (*take)(void *context, const SacctFields *fields, const Error *fault, Error *error);
    void *context;
} SacctSink;

/* Blanks and quotes around the title, its letter case and a width such as "%20" do not matter. */
SacctField sacct_field_of(const char *title, size_t length);

const char *sacct_field_title(SacctField field);

/* Whether sacct may print the text in that column, for a job. It errs toward yes. */
bool sacct_field_may_hold(SacctField field, const char *text);

/* False for "Unknown", "None" and nothing. */
bool sacct_time_is_known(const char *text);

/* Ends the message with the command that gives output which can be read. Always false. */
bool sacct_advise(Error *error);

/* Reads awards, projects and members from CSV, as spreadsheets and people save it.
 *
 * Nothing is guessed: a cell that could mean two things makes its row a problem. */
#pragma once

#include "client/import/remarks.h"
#include "lib/common/error.h"
#include "lib/common/units.h"
#include "lib/engine/model/entity.h"

/* The last day of an award that has no date, and so takes effect when the daemon says. */
typedef struct {
    Entity project;
    int line;
    ShortText day; /* as 2027-06-30 */
} AwardEnd;

typedef ARRAY(Fairshare__V1__AwardRow *) AwardRows;

/* Each list is in order of line. The messages live in the arena. */
typedef struct {
    AwardRows rows;      /* the good ones */
    AwardRows stand_ins; /* the bare projects of bad rows, which good ones may have as parents */
    Remarks problems;    /* a file that has any must not be applied */
    Notes notes;         /* what was passed over */
    int year;            /* that the file names for its awards without a date, or 0 */
    Registry ends;       /* of AwardEnd */
} AwardFile;

/* The path "-" is standard input. Fails, with a message that begins with the path, if the file as
 * a whole is of no use; bad rows are no failure. Call award_file_free either way. */
bool award_file_read(AwardFile *file, Arena *arena, const char *path, Error *error);

/* Adds a problem if the file says that the project's award ends before `day`, on which it would
 * take effect. */
void award_file_check_end(AwardFile *file, Arena *arena, const char *project, const char *day);

void award_file_free(AwardFile *file);

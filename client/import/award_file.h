/* Reads awards, projects and members from a sheet, for `fsctl import awards` and `replay
 * --site`.
 *
 * award_file_read finds the header (award_header.h), reads each row, and checks the rows against
 * each other. The result is the rows of an ImportAwardsRequest. After a dry run has shown when the
 * awards take effect, award_file_check_end checks them against their end dates.
 *
 * Nothing is guessed: a cell that could mean two things makes its row a problem. */
#pragma once

#include "client/import/remarks.h"
#include "lib/common/error.h"
#include "lib/common/units.h"
#include "lib/engine/model/entity.h"

/* The last day of an award that has no date of its own. Only the daemon knows when such an award
 * takes effect. */
typedef struct {
    Entity project;
    int line;
    ShortText day; /* as 2027-06-30 */
} AwardEnd;

typedef ARRAY(Fairshare__V1__AwardRow *) AwardRows;

/* Each list is in order of line. The rows live in the caller's arena. */
typedef struct {
    AwardRows rows;         /* the good rows */
    AwardRows placeholders; /* names from bad rows, which good rows may use as parents */
    Remarks remarks;
    int year;      /* the year of the awards that have no date, or 0 */
    Registry ends; /* of AwardEnd */
} AwardFile;

/* The path "-" is standard input. Fails only if the whole file is unusable, with a message that
 * begins with the path. Bad rows become problems. Call award_file_free even if this fails. */
bool award_file_read(AwardFile *file, Arena *arena, const char *path, Error *error);

/* Adds a problem if the file says that the project's award ends before `day`, the day on which
 * the award would take effect. */
void award_file_check_end(AwardFile *file, const char *project, const char *day);

void award_file_free(AwardFile *file);

/* A SQLite VFS that fails on cue, and keeps a trace from which a power cut can be worked out.
 *
 * It stands on the default one. An operation is a write, a sync, a truncation or a deletion, known
 * by the letters w, s, t and d. A sync is only traced: tools/disk.py plays the disk.
 *
 * A record of the trace is a line "LETTER FILE OFFSET SIZE" and SIZE bytes. Besides the operations
 * that were carried out there are o for an opening, n for a sync of the directory's names, and
 * capitals for the operations that failed. */
#pragma once

#include <stdint.h>

typedef struct {
    const char *trace_path; /* or NULL */
    int error;              /* ENOSPC or EIO; or 0 to die by SIGKILL instead */
    int64_t number;         /* of the operation that fails, from 1; 0 if past; -1 for none */
    const char *file;       /* count only the operations on the file of this name; or NULL */
    const char *lasting;    /* the letters of those that fail from then on, until SIGUSR1 */
    int64_t landing;        /* the percentage of a failed write that is made all the same */
} Fault;

/* Makes it the default. Call it once, before any database is open. Borrows the texts. */
void faulty_vfs_install(const Fault *fault);

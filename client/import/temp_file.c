#include "client/import/temp_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/common/amount.h"

const char *temp_directory(void)
{
    const char *chosen = getenv("TMPDIR");
    return text_is_given(chosen) ? chosen : "/tmp";
}

bool temp_file_fail(Error *error)
{
    return FAIL(error, ERROR_UNAVAILABLE, "cannot keep a copy under %s: %s; set TMPDIR",
                temp_directory(), strerror(errno));
}

FILE *temp_file_open(Error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/fsctl-XXXXXX", temp_directory());
    int descriptor = mkostemp(path, O_CLOEXEC);
    FILE *file = NULL;
    if (descriptor >= 0) {
        unlink(path);
        file = fdopen(descriptor, "w+");
    }
    if (file == NULL) {
        temp_file_fail(error);
    }
    return file;
}

#include "client/libfairshare/small_file.h"

#include <errno.h>
#include <stdio.h>

bool small_file_read(const char *path, char *text, size_t capacity, size_t *size)
{
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return false;
    }
    setvbuf(file, NULL, _IONBF, 0); /* so that no copy of a secret stays behind */
    *size = fread(text, 1, capacity, file);
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    errno = *size == capacity ? EFBIG : cause;
    if (errno != 0) {
        return false;
    }
    text[*size] = '\0';
    return true;
}

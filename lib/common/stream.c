#include "lib/common/stream.h"

#include "lib/common/memory.h"

char *stream_read_all(FILE *file, size_t size_max, size_t *size)
{
    char *text = NULL;
    size_t capacity = 0;
    *size = 0;
    do {
        if (*size + BUFSIZ >= capacity) {
            text = memory_grow(text, &capacity, *size + BUFSIZ + 1, 1);
        }
        *size += fread(text + *size, 1, BUFSIZ, file);
    } while (!feof(file) && !ferror(file) && *size <= size_max);
    text[*size] = '\0';
    return text;
}

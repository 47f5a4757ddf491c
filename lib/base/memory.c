#include "lib/base/memory.h"

#include <stdio.h>

enum {
    SMALLEST_CAPACITY = 4
};

static void *require_memory(void *memory)
{
    if (memory == NULL) {
        fputs("out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *memory_new(size_t count, size_t item_size)
{
    return require_memory(calloc(count > 0 ? count : 1, item_size));
}

char *memory_copy_text(const char *text)
{
    return require_memory(strdup(text));
}

void *memory_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t doubled = *capacity > 0 ? 2 * *capacity : SMALLEST_CAPACITY;
    *capacity = wanted > doubled ? wanted : doubled;
    return require_memory(reallocarray(items, *capacity, item_size));
}

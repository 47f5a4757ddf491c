#include "lib/common/memory.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum {
    SMALLEST_CAPACITY = 4
};

_Noreturn void memory_exhausted(void)
{
    fprintf(stderr, "%s: out of memory; give it less to do, or more memory (see ulimit -v)\n",
            program_invocation_short_name);
    _exit(EXIT_FAILURE);
}

void *memory_allocate(size_t size)
{
    return memory_require(malloc(size > 0 ? size : 1));
}

void *memory_require(void *memory)
{
    if (memory == NULL) {
        memory_exhausted();
    }
    return memory;
}

void *memory_new(size_t count, size_t item_size)
{
    return memory_require(calloc(count > 0 ? count : 1, item_size));
}

char *memory_copy_text(const char *text)
{
    return memory_require(strdup(text));
}

void *memory_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t doubled = *capacity > 0 ? 2 * *capacity : SMALLEST_CAPACITY;
    *capacity = wanted > doubled ? wanted : doubled;
    return memory_require(reallocarray(items, *capacity, item_size));
}

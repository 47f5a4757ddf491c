#include "daemon/os/mapping.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "lib/common/memory.h"

enum {
    SMALLEST_CAPACITY = 1 << 16
};

static void grow(Mapping *mapping, size_t wanted)
{
    size_t capacity = SMALLEST_CAPACITY;
    while (capacity < wanted) {
        capacity *= 2;
    }
    void *bytes =
        mapping->bytes == NULL
            ? mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
            : mremap(mapping->bytes, mapping->capacity, capacity, MREMAP_MAYMOVE);
    if (bytes == MAP_FAILED) {
        memory_exhausted();
    }
    madvise(bytes, capacity, MADV_DONTFORK);
    mapping->bytes = bytes;
    mapping->capacity = capacity;
}

uint8_t *mapping_extend(Mapping *mapping, size_t size)
{
    if (mapping->bytes == NULL || mapping->size + size > mapping->capacity) {
        grow(mapping, mapping->size + size);
    }
    mapping->size += size;
    return mapping->bytes + mapping->size - size;
}

void mapping_free(Mapping *mapping)
{
    if (mapping->bytes != NULL) {
        munmap(mapping->bytes, mapping->capacity);
    }
    *mapping = (Mapping){0};
}

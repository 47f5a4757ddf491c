/* A growable array of bytes in a memory mapping of its own, which forked children do not inherit.
 * However large it is, growing it copies nothing, and it does not make a fork slower. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Empty when zeroed. */
typedef struct {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
} Mapping;

/* Returns `size` more bytes at the end. The earlier bytes may move. Exits if there is no memory. */
uint8_t *mapping_extend(Mapping *mapping, size_t size);

void mapping_free(Mapping *mapping);

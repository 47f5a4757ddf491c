/* Growable bytes outside the heap, which forked children do not inherit. However many there are,
 * growing copies nothing, and a fork takes no longer. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Empty when zeroed. */
typedef struct {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
} Mapping;

/* Returns `size` more bytes at the end. The others may move. Ends the process if memory is out. */
uint8_t *mapping_extend(Mapping *mapping, size_t size);

void mapping_free(Mapping *mapping);

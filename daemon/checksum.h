/* 64-bit FNV-1a, to tell whether something is the same as before. Not for secrets. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define CHECKSUM_EMPTY UINT64_C(0xcbf29ce484222325)

static inline uint64_t checksum_add(uint64_t checksum, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        checksum = (checksum ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    }
    return checksum;
}

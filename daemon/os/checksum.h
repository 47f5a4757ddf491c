/* 64-bit FNV-1a, to tell whether something is the same as before. Not for secrets. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define CHECKSUM_EMPTY UINT64_C(0xcbf29ce484222325)

static inline uint64_t checksum_add_byte(uint64_t checksum, uint8_t byte)
{
    return (checksum ^ byte) * UINT64_C(0x100000001b3);
}

static inline uint64_t checksum_add_integer(uint64_t checksum, int64_t integer)
{
    for (int shift = 0; shift < 64; shift += 8) {
        checksum = checksum_add_byte(checksum, (uint8_t)((uint64_t)integer >> shift));
    }
    return checksum;
}

static inline uint64_t checksum_add(uint64_t checksum, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        checksum = checksum_add_byte(checksum, ((const uint8_t *)bytes)[i]);
    }
    return checksum;
}

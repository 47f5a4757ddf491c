#include "daemon/os/checksum.h"
#include "daemon/store/key_index.h"
#include "tests/unit/suites.h"

enum {
    KEYS = 20000
};

static uint64_t hash_of(int64_t key)
{
    return checksum_add_integer(CHECKSUM_EMPTY, key);
}

/* Each write's key is its own sequence. */
static int64_t count_found(const KeyIndex *index, int64_t first, int64_t count)
{
    int64_t found = 0;
    for (int64_t key = first; key < first + count; key++) {
        size_t probe = 0;
        for (int64_t at; (at = key_index_next(index, hash_of(key), &probe)) != 0;) {
            found += at == key;
        }
    }
    return found;
}

START_TEST(keys_are_found_as_sequences_pass_32_bits)
{
    KeyIndex index = {0};
    int64_t first = (INT64_C(1) << 32) - KEYS / 2;
    for (int64_t key = first; key < first + KEYS; key++) {
        key_index_add(&index, hash_of(key), key);
    }
    ck_assert_int_eq(count_found(&index, first, KEYS), KEYS);
    key_index_clear(&index);
    ck_assert_int_eq(count_found(&index, first, KEYS), 0);
}

START_TEST(old_keys_make_room_for_new_ones)
{
    enum {
        KEPT = 1000
    };
    KeyIndex index = {0};
    for (int64_t key = 1; key <= KEYS; key++) {
        index.first_kept = key - KEPT;
        key_index_add(&index, hash_of(key), key);
    }
    ck_assert_int_eq(count_found(&index, KEYS - KEPT + 1, KEPT), KEPT);
    ck_assert_int_eq(count_found(&index, 1, KEPT), 0);
    key_index_clear(&index);
}

START_TEST(all_writes_with_one_hash_are_given)
{
    KeyIndex index = {0};
    key_index_add(&index, 0, 5);
    key_index_add(&index, 0, 9);
    size_t probe = 0;
    ck_assert_int_eq(key_index_next(&index, 0, &probe), 5);
    ck_assert_int_eq(key_index_next(&index, 0, &probe), 9);
    ck_assert_int_eq(key_index_next(&index, 0, &probe), 0);
    key_index_clear(&index);
}

Suite *key_index_suite(void)
{
    const TTest *tests[] = {
        keys_are_found_as_sequences_pass_32_bits,
        old_keys_make_room_for_new_ones,
        all_writes_with_one_hash_are_given,
    };
    return suite_of("key_index", tests, COUNT_OF(tests));
}

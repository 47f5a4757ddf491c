/* The config file, as people and their editors write it. */
#include "lib/config/config.h"
#include "lib/engine/commands/settings.h"
#include "lib/engine/fairshare/policy.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/site.h"

static bool read_bytes(const char *bytes, size_t size, Config *config, Error *error)
{
    FILE *file = tmpfile();
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_eq(fwrite(bytes, 1, size, file), size);
    ck_assert_int_eq(fseek(file, 0, SEEK_SET), 0);
    bool read = config_read_file(file, config, error);
    fclose(file);
    return read;
}

static Settings settings_from(const char *text)
{
    Config config = {0};
    Error error;
    ck_assert_msg(read_bytes(text, strlen(text), &config, &error), "%s", error.message);
    Settings settings = settings_resolve(&config.site, NULL);
    config_clear(&config);
    return settings;
}

static void assert_refused(const char *bytes, size_t size, const char *expected)
{
    Config config = {0};
    Error error;
    ck_assert_msg(!read_bytes(bytes, size, &config, &error), "no error for: %s", expected);
    ASSERT_CONTAINS(error.message, expected);
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        ck_assert_ptr_null(config.site.values[i]);
    }
    for (size_t i = 0; i < HOST_SETTING_COUNT; i++) {
        ck_assert_ptr_null(config.host[i]);
    }
}

START_TEST(every_spelling_gives_the_same_settings)
{
    const char *const texts[] = {
        "[order]\npolicy = fifo\nmax_wait = 1h\n",
        "[order]\npolicy=fifo\nmax_wait=1h",
        "[order]\r\npolicy = fifo\r\n\r\nmax_wait = 1h\r\n",
        "[order]\rpolicy = fifo\rmax_wait = 1h\r",
        "\uFEFF[order]\npolicy = fifo\nmax_wait = 1h\n",
        "\uFEFF# saved by Notepad\r\n[order]\r\npolicy = fifo\r\nmax_wait = 1h\r\n",
        "; a\n[order] # b\npolicy = fifo# c\n  # policy = recovery\nmax_wait = 1h ; d\n",
        "  [ Order ]\n\tPolicy = fifo  \n\tmax_wait = 1h\n",
        "[order]\npolicy = \"fifo\"\nmax_wait = '1h'\n",
        "order.policy = fifo\n[backfill]\norder.max_wait = 1h\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        Settings settings = settings_from(texts[i]);
        ck_assert_msg(settings.policy == &fifo_policy && settings.max_wait == HOUR, "text %zu", i);
    }
}

START_TEST(empty_file_gives_the_defaults)
{
    ck_assert_ptr_eq(settings_from("").policy, &recovery_policy);
    ck_assert_ptr_eq(settings_from("\uFEFF").policy, &recovery_policy);
}

START_TEST(error_names_the_first_bad_line)
{
    const char *const cases[][2] = {
        {"[order]\npolicy = fifo\n\npolcy = fifo\n", "line 4: unknown setting 'order.polcy'; did"},
        {"# a\r\n[order]\r\nmax_wait = soon\r\npolicy = x\r\n", "line 3: order.max_wait: 'soon'"},
        {"[order]\npolicy = fifo\nPOLICY = fifo\n", "line 3: order.POLICY is set twice"},
        {"[order]\npolicy = # none\n", "line 2: order.policy has no value"},
        {"[order]\npolicy fifo\nmax_wait = soon\n", "line 2: neither a [section] nor"},
        {"[order]\nmax_wait = soon\npolicy fifo\n", "line 2: order.max_wait"},
        {"[order\npolicy = fifo\n", "line 1: neither a [section] nor"},
        {"policy = fifo\n", "line 1: unknown setting 'policy'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_refused(cases[i][0], strlen(cases[i][0]), cases[i][1]);
    }
}

START_TEST(only_names_must_be_short)
{
    char text[5000];
    snprintf(text, sizeof(text), "[order] #%04000d\npolicy = fifo\n", 0);
    ck_assert_ptr_eq(settings_from(text).policy, &fifo_policy);
    snprintf(text, sizeof(text), "[order]\npolicy = fifo\nmax_wait = %4000d # s\n", 7);
    ck_assert_int_eq(settings_from(text).max_wait, 7);
    snprintf(text, sizeof(text), "[order]\npolicy = fifo\n%04000d = 1\n", 1);
    assert_refused(text, strlen(text), "line 3: the name is longer than the limit");
}

START_TEST(file_that_is_not_a_small_text_is_refused)
{
    const char utf16[] = "\xFF\xFE[\0o\0]\0";
    assert_refused(utf16, sizeof(utf16) - 1, "save it as UTF-8");
    size_t size = ((size_t)1 << 20) + 1;
    char *blank_lines = memory_new(size, 1);
    memset(blank_lines, '\n', size);
    assert_refused(blank_lines, size, "larger than the limit");
    free(blank_lines);
}

Suite *config_file_suite(void)
{
    const TTest *tests[] = {
        every_spelling_gives_the_same_settings,   empty_file_gives_the_defaults,
        error_names_the_first_bad_line,           only_names_must_be_short,
        file_that_is_not_a_small_text_is_refused,
    };
    return suite_of("config_file", tests, COUNT_OF(tests));
}

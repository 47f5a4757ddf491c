/* Zone files, held to the C library's answers, and updates of a zone's table. */
#include <ftw.h>
#include <glob.h>
#include <inttypes.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/common/file.h"
#include "lib/common/zone_file.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/site.h"

#define SYSTEM_DIRECTORY "/usr/share/zoneinfo"
#define LAST_TIME (229 * SECONDS_PER_YEAR)

typedef ARRAY(int64_t) Times;

/* Returns the program's output, to be read and closed. */
static FILE *run(char *const *arguments, char *const *environment, FILE *input)
{
    FILE *output = tmpfile();
    ck_assert_ptr_nonnull(output);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    pid_t child = 0;
    int status = 0;
    ck_assert_int_eq(posix_spawn(&child, arguments[0], &actions, NULL, arguments, environment), 0);
    posix_spawn_file_actions_destroy(&actions);
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    ck_assert_int_eq(fseek(output, 0, SEEK_SET), 0);
    return output;
}

/* Both sides of each change, and a time in every month in case a change is missing. */
static Times times_to_compare(const Zone *zone)
{
    Times times = {0};
    for (size_t i = 1; i < zone->change_count; i++) {
        ARRAY_PUSH(times, zone->changes[i].time - 1);
        ARRAY_PUSH(times, zone->changes[i].time);
    }
    for (int64_t time = 0; time < LAST_TIME; time += 27 * SECONDS_PER_DAY + SECONDS_PER_HOUR) {
        ARRAY_PUSH(times, time);
    }
    return times;
}

/* From +05:30:00. */
static int64_t parse_offset(const char *text)
{
    int64_t seconds = 0;
    Error error;
    return !units_parse_duration(text + 1, &seconds, &error) ? INT64_MAX
           : text[0] == '-'                                  ? -seconds
                                                             : seconds;
}

/* The C library reads a zone only through TZ, so it is asked in a process of its own: date(1). */
static void assert_agrees_with_c_library(const char *path, const Zone *zone)
{
    Times times = times_to_compare(zone);
    FILE *input = tmpfile();
    ck_assert_ptr_nonnull(input);
    for (size_t i = 0; i < times.count; i++) {
        fprintf(input, "@%" PRId64 "\n", times.items[i]);
    }
    ck_assert_int_eq(fseek(input, 0, SEEK_SET), 0);
    Sentence variable = sentence_format("TZ=:%s", path);
    FILE *output = run((char *[]){"/bin/date", "-f", "-", "+%::z", NULL},
                       (char *[]){variable.text, NULL}, input);
    size_t agreed = 0;
    char theirs[16] = "";
    while (agreed < times.count && fscanf(output, "%15s", theirs) == 1 &&
           parse_offset(theirs) == zone_offset(zone, times.items[agreed])) {
        agreed++;
    }
    ck_assert_msg(agreed == times.count, "%s at %" PRId64 ": the C library has %s", path,
                  agreed < times.count ? times.items[agreed] : 0, theirs);
    fclose(input);
    fclose(output);
    ARRAY_FREE(times);
}

static bool is_zone_file(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        return false;
    }
    char magic[sizeof("TZif")] = "";
    FILE *file = fopen(path, "re");
    ck_assert_ptr_nonnull(file);
    bool has_magic = fgets(magic, sizeof(magic), file) != NULL && strcmp(magic, "TZif") == 0;
    fclose(file);
    return has_magic;
}

static Zone zone_named(const char *name)
{
    Zone zone;
    Error error;
    ck_assert_msg(zone_file_read(name, &zone, &error), "%s", error.message);
    return zone;
}

/* Returns the number of zones. Symbolic links are only other names, and are skipped. */
static size_t compare_directory(const char *directory)
{
    setenv("TZDIR", directory, true);
    glob_t paths;
    ck_assert_int_eq(
        glob(sentence_format("%s/{*,*/*,*/*/*,*/*/*/*}", directory).text, GLOB_BRACE, NULL, &paths),
        0);
    size_t count = 0;
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        const char *name = paths.gl_pathv[i] + strlen(directory) + 1;
        bool is_copy = strncmp(name, "posix/", strlen("posix/")) == 0;
        if (!is_copy && is_zone_file(paths.gl_pathv[i])) {
            Zone zone = zone_named(name);
            assert_agrees_with_c_library(paths.gl_pathv[i], &zone);
            count++;
        }
    }
    globfree(&paths);
    unsetenv("TZDIR");
    return count;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status;
    (void)kind;
    (void)position;
    return remove(path);
}

static Sentence make_directory(void)
{
    Sentence directory = sentence_format(P_tmpdir "/zones-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(directory.text));
    return directory;
}

static void remove_directory(const char *directory)
{
    unsetenv("TZDIR");
    ck_assert_int_eq(nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

START_TEST(every_zone_of_the_host_is_as_the_c_library_has_it)
{
    ck_assert_uint_gt(compare_directory(SYSTEM_DIRECTORY), 300);
}

START_TEST(slim_files_are_as_the_c_library_has_them)
{
    Sentence directory = make_directory();
    FILE *source = fopen(SYSTEM_DIRECTORY "/tzdata.zi", "re");
    ck_assert_ptr_nonnull(source);
    fclose(run((char *[]){"/usr/sbin/zic", "-b", "slim", "-d", directory.text, "-", NULL},
               (char *[]){NULL}, source));
    fclose(source);
    ck_assert_uint_gt(compare_directory(directory.text), 300);
    remove_directory(directory.text);
}

static TextBuffer read_system_file(const char *name)
{
    FILE *file = fopen(sentence_format(SYSTEM_DIRECTORY "/%s", name).text, "re");
    ck_assert_ptr_nonnull(file);
    TextBuffer bytes = {0};
    bytes.items = stream_read_all(file, SIZE_MAX, &bytes.count);
    bytes.capacity = bytes.count + 1;
    fclose(file);
    return bytes;
}

/* Writes the bytes as the zone Test, and reads it. */
static bool read_bytes(const char *directory, const char *bytes, size_t size, Zone *zone,
                       Error *error)
{
    FILE *file = fopen(sentence_format("%s/Test", directory).text, "we");
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_eq(fwrite(bytes, 1, size, file), size);
    fclose(file);
    setenv("TZDIR", directory, true);
    return zone_file_read("Test", zone, error);
}

/* Tokyo's last transition was in 1951, so the footer decides the whole table. */
static bool read_with_footer(const char *directory, const char *footer, Zone *zone, Error *error)
{
    TextBuffer bytes = read_system_file("Asia/Tokyo");
    bytes.count -= strlen("JST-9\n");
    text_append(&bytes, "%s\n", footer);
    bool is_read = read_bytes(directory, bytes.items, bytes.count, zone, error);
    ARRAY_FREE(bytes);
    return is_read;
}

START_TEST(footers_that_no_zone_has_today_are_read)
{
    const char *const footers[] = {"", "<+0330>-3:30<+0430>,J79/24,J263/24",
                                   "AAA+3:15:07BBB,J59,J60/23", "AAA-2BBB-4,59/-20,300/100:30"};
    Sentence directory = make_directory();
    Zone zone;
    Error error;
    for (size_t i = 0; i < COUNT_OF(footers); i++) {
        ck_assert_msg(read_with_footer(directory.text, footers[i], &zone, &error), "%s",
                      footers[i]);
        assert_agrees_with_c_library(sentence_format("%s/Test", directory.text).text, &zone);
    }
    /* RFC 8536's way to write summer time that lasts all year. */
    ck_assert(read_with_footer(directory.text, "EST5EDT,0/0,J365/25", &zone, &error));
    ck_assert_uint_eq(zone.change_count, 1);
    ck_assert_int_eq(zone_offset(&zone, 0), -4 * SECONDS_PER_HOUR);
    remove_directory(directory.text);
}

START_TEST(damaged_files_are_refused)
{
    const char *const footers[] = {"JST",
                                   "-9",
                                   "JST-24",
                                   "JST-9:60",
                                   "<JST-9",
                                   "JST-9JDT",
                                   "JST-9JDT,M13.1.0,M1.1.0",
                                   "JST-9JDT,J0,J9",
                                   "JST-9JDT,1,99999999999",
                                   "JST-9JDT,1,2x"};
    Sentence directory = make_directory();
    Zone zone;
    Error error;
    for (size_t i = 0; i < COUNT_OF(footers); i++) {
        ck_assert_msg(!read_with_footer(directory.text, footers[i], &zone, &error), "%s",
                      footers[i]);
        ASSERT_CONTAINS(error.message, "Test is damaged");
    }
    TextBuffer bytes = read_system_file("Asia/Tokyo");
    for (size_t size = 0; size < bytes.count; size++) {
        ck_assert_msg(!read_bytes(directory.text, bytes.items, size, &zone, &error), "%zu", size);
    }
    /* A wrong byte may go unnoticed, but the table is then still in order. */
    for (size_t i = 0; i < bytes.count; i++) {
        bytes.items[i] = (char)~bytes.items[i];
        bool is_read = read_bytes(directory.text, bytes.items, bytes.count, &zone, &error);
        for (size_t j = 1; is_read && j < zone.change_count; j++) {
            ck_assert_int_lt(zone.changes[j - 1].time, zone.changes[j].time);
        }
        bytes.items[i] = (char)~bytes.items[i];
    }
    ARRAY_FREE(bytes);
    remove_directory(directory.text);
}

START_TEST(only_utc_needs_no_file)
{
    const char *const names[] = {"", "Europe", "Europe/Atlantis", "../zoneinfo/Asia/Tokyo",
                                 "leapseconds"};
    Zone zone;
    Error error;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        ck_assert_msg(!zone_file_read(names[i], &zone, &error), "%s", names[i]);
        ASSERT_CONTAINS(error.message, "unknown time zone");
    }
    Sentence directory = make_directory();
    setenv("TZDIR", directory.text, true);
    ck_assert(!zone_file_read("Asia/Tokyo", &zone, &error));
    ASSERT_CONTAINS(error.message, directory.text);
    ck_assert_uint_eq(zone_named("UTC").change_count, 0);
    remove_directory(directory.text);
}

static void assert_updated(const Calendar *old, const Calendar *newer, int64_t now)
{
    Calendar updated = *old;
    ck_assert(zone_update(&updated.zone, &newer->zone, now));
    Day today = calendar_day(old, now);
    ck_assert_int_eq(calendar_day_start(&updated, today), calendar_day_start(old, today));
    bool is_right = true;
    for (int64_t time = now - 2 * SECONDS_PER_DAY; time < now + 3 * SECONDS_PER_DAY; time += 600) {
        Day day = calendar_day(&updated, time);
        is_right = is_right && day <= calendar_day(&updated, time + 1) &&
                   day <= calendar_day(&updated, time + 600) &&
                   calendar_day_start(&updated, day) <= time &&
                   time < calendar_day_start(&updated, day + 1) &&
                   (time > now || day == calendar_day(old, time)) &&
                   (time < now + SECONDS_PER_DAY || day == calendar_day(newer, time));
    }
    ck_assert_msg(is_right, "%s to %s at %" PRId64, old->zone.name, newer->zone.name, now);
    for (int64_t later = now; later < now + 2 * SECONDS_PER_DAY; later += 5 * SECONDS_PER_HOUR) {
        Zone again = updated.zone;
        ck_assert(zone_update(&again, &newer->zone, later) &&
                  zone_has_same_offsets(&again, &updated.zone));
    }
}

/* Around 29 March 2026, when Zurich's clocks went forward and those of Lagos did not. */
START_TEST(update_keeps_the_past_and_never_takes_the_date_back)
{
    const char *const names[] = {"Europe/Zurich", "Africa/Lagos", "America/Chicago", "Asia/Tokyo"};
    int64_t first = date_to_day((CivilDate){2026, 3, 28}) * SECONDS_PER_DAY;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        for (size_t j = 0; j < COUNT_OF(names); j++) {
            Calendar old = {.zone = zone_named(names[i])};
            Calendar newer = {.zone = zone_named(names[j])};
            for (int64_t now = first; now < first + 3 * SECONDS_PER_DAY; now += 1800) {
                assert_updated(&old, &newer, now);
            }
        }
    }
}

Suite *zone_file_suite(void)
{
    const TTest *tests[] = {
        every_zone_of_the_host_is_as_the_c_library_has_it,
        slim_files_are_as_the_c_library_has_them,
        footers_that_no_zone_has_today_are_read,
        damaged_files_are_refused,
        only_utc_needs_no_file,
        update_keeps_the_past_and_never_takes_the_date_back,
    };
    return suite_of("zone_file", tests, COUNT_OF(tests));
}

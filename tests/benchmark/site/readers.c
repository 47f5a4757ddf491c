#include "tests/benchmark/site/readers.h"

#include "tests/benchmark/site/listing.h"

#define POLL_SECONDS 0.1

static void pause_briefly(void)
{
    sleep_until(seconds_now() + POLL_SECONDS);
}

static bool read_queue(Reader *reader)
{
    return listing_read(&reader->caller, 0);
}

/* The daemon shares a forecast among callers, and renews it every half minute. */
static bool read_forecast(Reader *reader)
{
    bool is_new = false;
    while (!is_new && !reader->is_stopped) {
        Fairshare__V1__ListQueueResponse *page =
            ASK(&reader->caller, list_queue, "{'limit': 1, 'with_forecast': true}");
        if (page == NULL) {
            return false;
        }
        is_new = page->forecast_time >= reader->start_time;
        reader->start_time = is_new ? page->forecast_time + 1 : reader->start_time;
        response_free(page);
        pause_briefly();
    }
    return true;
}

static bool read_report(Reader *reader)
{
    return TELL(&reader->caller, get_report, "{'by': ['GROUPING_USER', 'GROUPING_MONTH']}");
}

static bool read_backup(Reader *reader)
{
    Fairshare__V1__GetBackupRequest request = FAIRSHARE__V1__GET_BACKUP_REQUEST__INIT;
    for (bool is_whole = false; !is_whole;) {
        Fairshare__V1__GetBackupResponse *piece = call(&reader->caller, &request);
        if (piece == NULL) {
            return false;
        }
        request.id = piece->id;
        request.offset += (int64_t)piece->data.len;
        is_whole = piece->ready && piece->data.len == 0;
        if (!piece->ready) {
            pause_briefly();
        }
        response_free(piece);
    }
    return true;
}

static void *keep_reading(void *context)
{
    Reader *reader = context;
    while (!reader->has_failed && !reader->is_stopped) {
        Stopwatch watch = stopwatch_start(0);
        reader->has_failed = !reader->read(reader);
        if (!reader->has_read) {
            stopwatch_stop(&watch, &reader->times);
        }
        reader->has_read = true;
    }
    return NULL;
}

void readers_start(Readers *readers, const BenchmarkSite *site)
{
    *readers = (Readers){{
        {.name = "the listing", .read = read_queue},
        {.name = "the forecast", .read = read_forecast},
        {.name = "the report", .read = read_report},
        {.name = "the backup", .read = read_backup},
    }};
    for (size_t i = 0; i < READER_COUNT; i++) {
        Reader *reader = &readers->all[i];
        reader->caller = server_connect(&site->server, &reader->error);
        reader->start_time = site->now;
        pthread_create(&reader->thread, NULL, keep_reading, reader);
    }
}

bool readers_have_all_read(Readers *readers)
{
    bool have_read = true;
    for (size_t i = 0; i < READER_COUNT; i++) {
        have_read = have_read && readers->all[i].has_read;
    }
    return have_read;
}

bool readers_stop(Readers *readers, Error *error)
{
    for (size_t i = 0; i < READER_COUNT; i++) {
        readers->all[i].is_stopped = true;
    }
    bool is_right = true;
    for (size_t i = 0; i < READER_COUNT; i++) {
        Reader *reader = &readers->all[i];
        pthread_join(reader->thread, NULL);
        caller_close(&reader->caller);
        if (reader->has_failed) {
            is_right = FAIL(error, ERROR_INTERNAL, "%s: %s", reader->name, reader->error.message);
        }
    }
    return is_right;
}

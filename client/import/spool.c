#include "client/import/spool.h"

#include "client/import/job_sheet.h"
#include "client/import/sacct_fields.h"
#include "client/import/swf.h"
#include "lib/common/calendar.h"
#include "lib/common/file.h"
#include "lib/engine/model/entity.h"
#include "lib/engine/model/job.h"
#include "lib/engine/model/resources.h"

enum {
    BATCH_RUNS = 5000,
    BATCH_SIZE_MAX = 3 << 20, /* leaves space in a request for the runs' factors */
    REASONS_MAX = 50,
};

/* What the runs show of a partition's size. */
typedef struct {
    Entity entity;
    int64_t most_cores;
    int64_t most_gpus;
    int64_t usage;
    Span span;
} PartitionLoad;

typedef struct {
    Spool *spool;
    const HistoryOptions *options;
    HistoryTotals *totals;
    Registry partitions;
    ARRAY(uint8_t) batch; /* one packed request for each run; protobuf merges them */
} SpoolWriter;

static bool write_batch(SpoolWriter *writer, Error *error)
{
    FILE *file = writer->spool->file;
    size_t size = writer->batch.count;
    writer->batch.count = 0;
    writer->spool->batch_count++;
    return (fwrite(&size, sizeof(size), 1, file) == 1 &&
            (size == 0 || fwrite(writer->batch.items, size, 1, file) == 1) && fflush(file) == 0) ||
           temp_file_fail(error);
}

static void add_to_partition_load(Registry *partitions, const Fairshare__V1__PastRun *run)
{
    PartitionLoad *load = name_find(&partitions->names, run->partition);
    if (load == NULL) {
        load = registry_create(partitions, &partitions->names, ENTITY_PARTITION, run->partition,
                               sizeof(*load));
        load->span = (Span){run->start_time, run->end_time};
    }
    load->most_cores = amount_max(load->most_cores, run->size->cores);
    load->most_gpus = amount_max(load->most_gpus, run->size->gpus);
    load->usage = amount_add(load->usage, amount_multiply(run->size->cores, run->run_time));
    load->span.from = amount_min(load->span.from, run->start_time);
    load->span.until = amount_max(load->span.until, run->end_time);
}

/* A reason may quote its row, so there can be as many reasons as rows. Only the first
 * REASONS_MAX are listed. */
static void skip_bad_row(SpoolWriter *writer, int64_t line, const char *reason)
{
    bad_rows_add(&writer->spool->bad_rows, line, reason);
    bool is_listed =
        writer->totals->skipped.count < REASONS_MAX || history_totals_find(writer->totals, reason);
    history_totals_skip(writer->totals, is_listed ? reason : "cannot be read, for other reasons", 1,
                        line);
}

static bool count_if_skipped(SpoolWriter *writer, const RunLine *line)
{
    const Fairshare__V1__PastRun *run = line->run;
    int64_t now = writer->options->daemon_time;
    if (line->is_bad) {
        skip_bad_row(writer, run->line, line->skip_reason);
    } else if (line->skip_reason != NULL) {
        history_totals_skip(writer->totals, line->skip_reason, 1, run->line);
    } else if (now > 0 && !line->is_undated && run->end_time > now + CLOCK_LEAD_MAX) {
        Error reason;
        error_set(&reason, ERROR_NONE,
                  "it is dated over a day ahead of the daemon's time, %s; check both clocks",
                  units_format_time(now).text);
        bad_rows_add(&writer->spool->future_rows, run->line, reason.message);
        history_totals_skip(writer->totals, reason.message, 1, run->line);
    } else {
        return false;
    }
    return true;
}

static bool spool_run(void *context, const RunLine *line, Error *error)
{
    SpoolWriter *writer = context;
    Fairshare__V1__PastRun *run = line->run;
    if (count_if_skipped(writer, line)) {
        return true;
    }
    resizes_note(&writer->spool->resizes, line);
    slurm_billing_note(&writer->spool->billing, run);
    writer->spool->shortened_count += line->is_shortened;
    writer->spool->startless_count += line->lacks_start;
    if (line->is_undated) {
        writer->spool->undated_end = amount_max(writer->spool->undated_end, run->end_time);
    }
    if (writer->options->partition != NULL) {
        run->partition = (char *)writer->options->partition;
    }
    if (writer->spool->cluster == NULL && line->cluster != NULL) {
        writer->spool->cluster = arena_copy_text(&writer->spool->arena, line->cluster);
    }
    add_to_partition_load(&writer->partitions, run);
    Fairshare__V1__ImportHistoryRequest one = FAIRSHARE__V1__IMPORT_HISTORY_REQUEST__INIT;
    one.runs = &run;
    one.n_runs = 1;
    size_t size = protobuf_c_message_get_packed_size(&one.base);
    ARRAY_RESERVE(writer->batch, writer->batch.count + size);
    writer->batch.count +=
        protobuf_c_message_pack(&one.base, writer->batch.items + writer->batch.count);
    bool is_full =
        ++writer->spool->run_count % BATCH_RUNS == 0 || writer->batch.count > BATCH_SIZE_MAX;
    return !is_full || write_batch(writer, error);
}

/* Unless the file states the cores, a partition gets the cores of its largest job or its mean cores
 * in use, whichever is more. */
static void guess_capacities(const SpoolWriter *writer, int64_t stated_cores)
{
    Spool *spool = writer->spool;
    REGISTRY_FOREACH(const PartitionLoad, load, &writer->partitions) {
        int64_t seconds = amount_max(load->span.until - load->span.from, 1);
        int64_t cores_needed =
            amount_max(load->most_cores, amount_divide_up((Wide)load->usage, (Wide)seconds));
        Fairshare__V1__PartitionGuess *guess = ARENA_MESSAGE(&spool->arena, partition_guess);
        guess->name = arena_copy_text(&spool->arena, load->entity.name);
        guess->capacity = ARENA_MESSAGE(&spool->arena, resources);
        guess->capacity->cores =
            amount_min(stated_cores > 0 ? stated_cores : cores_needed, RESOURCE_MAX);
        guess->capacity->gpus = load->most_gpus;
        ARRAY_PUSH(spool->guesses, guess);
    }
}

/* Sets `*cores` if the file states them. */
static bool read_any_format(SpoolWriter *writer, Lines *lines, int64_t *cores, Error *error)
{
    const HistoryOptions *options = writer->options;
    RunSink sink = {spool_run, writer};
    Spool *spool = writer->spool;
    if (options->sacct.columns == NULL && lines_look_like_job_sheet(lines)) {
        JobSheetOptions sheet = {options->sacct.zone, options->origin, &spool->remarks};
        return job_sheet_read(lines, sheet, sink, error);
    }
    spool->is_from_sacct = options->sacct.columns != NULL || lines_look_like_sacct(lines);
    if (!spool->is_from_sacct && lines_peek(lines) == NULL) {
        return lines_check(lines, error) && FAIL(error, ERROR_INVALID_ARGUMENT, "it is empty");
    }
    return spool->is_from_sacct ? sacct_read(lines, options->sacct, sink, error)
                                : swf_read_history(lines, options->origin, sink, cores, error);
}

static bool read_runs(SpoolWriter *writer, Lines *lines, Error *error)
{
    Spool *spool = writer->spool;
    int64_t cores = 0;
    if (!read_any_format(writer, lines, &cores, error)) {
        return false;
    }
    if (spool->run_count == 0 && spool->bad_rows.count > 0) {
        error_set(error, ERROR_INVALID_ARGUMENT, "no run can be read: %s",
                  spool->bad_rows.first.message);
        return spool->is_from_sacct && sacct_suggest_command(error);
    }
    if (spool->run_count == 0 && spool->future_rows.count > 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "no run can be taken: %s",
                    spool->future_rows.first.message);
    }
    guess_capacities(writer, cores);
    return (writer->batch.count == 0 && spool->batch_count > 0) || write_batch(writer, error);
}

bool spool_fill(Spool *spool, const char *path, const HistoryOptions *options,
                HistoryTotals *totals, Error *error)
{
    *spool = (Spool){0};
    Lines *lines = lines_open(path, error);
    if (lines == NULL) {
        return false;
    }
    SpoolWriter writer = {.spool = spool, .options = options, .totals = totals};
    spool->file = temp_file_open(error);
    bool is_filled =
        spool->file != NULL && (read_runs(&writer, lines, error) || FAIL_IN(error, "%s", path));
    lines_close(lines);
    registry_free(&writer.partitions, NULL);
    ARRAY_FREE(writer.batch);
    return is_filled;
}

Fairshare__V1__ImportHistoryRequest *spool_read(Spool *spool, size_t position, Arena *arena,
                                                Error *error)
{
    if (position == 0) {
        rewind(spool->file);
        spool->billing.billed_as_zero = 0;
    }
    ProtobufCBinaryData packed = {0};
    Fairshare__V1__ImportHistoryRequest *request = NULL;
    if (fread(&packed.len, sizeof(packed.len), 1, spool->file) == 1) {
        packed.data = arena_new(arena, packed.len, 1);
        if (fread(packed.data, 1, packed.len, spool->file) == packed.len) {
            request =
                arena_unpack(arena, &fairshare__v1__import_history_request__descriptor, packed);
        }
    }
    if (request == NULL) {
        temp_file_fail(error);
        return NULL;
    }
    if (spool->cluster != NULL) {
        request->from_cluster = spool->cluster;
    }
    for (size_t i = 0; i < request->n_runs; i++) {
        past_run_shift(request->runs[i], spool->origin);
        resizes_apply(&spool->resizes, request->runs[i]);
        slurm_billing_complete(&spool->billing, request->runs[i]);
    }
    request->partitions = spool->guesses.items;
    request->n_partitions = spool->guesses.count;
    request->is_last = position + 1 == spool->batch_count;
    return request;
}

void spool_free(Spool *spool)
{
    if (spool->file != NULL) {
        fclose(spool->file);
    }
    remarks_free(&spool->remarks);
    resizes_free(&spool->resizes);
    slurm_billing_free(&spool->billing);
    ARRAY_FREE(spool->guesses);
    arena_free(&spool->arena);
}

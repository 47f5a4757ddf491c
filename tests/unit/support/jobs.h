/* Reports job events to a test site, as its resource manager. */
#pragma once

#include "tests/unit/support/site.h"

/* The submission of a job to the site's partition, to be adjusted and then applied. */
JobEvent submission(const TestSite *site, const char *id, const char *owner, int64_t cores,
                    int64_t time_limit);

bool try_event(TestSite *site, JobEvent event);
void apply_event(TestSite *site, JobEvent event);

/* With the texts of a value curve and a duration, either of which may be NULL. */
bool try_valued(TestSite *site, JobEvent event, const char *value, const char *duration);
void submit_valued(TestSite *site, const char *id, const char *owner, int64_t time_limit,
                   const char *value, const char *duration);

void submit(TestSite *site, const char *id, const char *owner, int64_t cores, int64_t time_limit);
void submit_in_class(TestSite *site, const char *id, const char *owner, const char *job_class);

/* Jobs PREFIX1 to PREFIXcount. */
void submit_many(TestSite *site, const char *prefix, int count, const char *owner, int64_t cores,
                 int64_t time_limit);

/* Submits and starts. */
void launch(TestSite *site, const char *id, const char *owner, int64_t cores, int64_t time_limit);

bool try_report(TestSite *site, EventKind kind, const char *id);
void report(TestSite *site, EventKind kind, const char *id);

/* Advances the clock to `time` first. */
void report_at(TestSite *site, int64_t time, EventKind kind, const char *id);

/* Leaves the clock alone: the event itself says that it happened at `time`. */
void report_dated(TestSite *site, int64_t time, EventKind kind, const char *id);
void report_for_run(TestSite *site, int64_t run_number, EventKind kind, const char *id);

bool try_change(TestSite *site, const char *id, JobEdit edit);
void change_job(TestSite *site, const char *id, JobEdit edit);

/* The live job with that id, or else the one that ended last. */
const Job *job_of(const TestSite *site, const char *id);

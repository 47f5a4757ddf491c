#include "tests/unit/properties/direct_submission.h"

#include <stdio.h>

enum {
    TEXT_SIZE = 512
};

/* In a short form, where there is one. */
static void print_curve(FILE *stream, const DirectCurve *curve)
{
    bool falls_by_one = curve->count == 2 && curve->values[0] - curve->values[1] == 1;
    bool is_step = curve->ages[0] == curve->ages[1];
    if (falls_by_one && is_step && (curve->values[0] == 1 || curve->values[0] == 0)) {
        fprintf(stream, "%s:%.0f", curve->values[0] == 1 ? "deadline" : "late-penalty",
                curve->ages[0]);
    } else if (falls_by_one && curve->values[0] == 1) {
        fprintf(stream, "soft-deadline:%.0f,%.0f", curve->ages[0], curve->ages[1]);
    } else {
        for (int i = 0; i < curve->count; i++) {
            fprintf(stream, "%s%.0f:%.17g", i > 0 ? "," : "", curve->ages[i], curve->values[i]);
        }
    }
}

static void write_value(char *text, const DirectJob *job)
{
    FILE *stream = fmemopen(text, TEXT_SIZE, "w");
    for (int i = 0; i < job->curve_count; i++) {
        fprintf(stream, "%s%.17g*", i > 0 ? " + " : "", job->curves[i].weight);
        print_curve(stream, &job->curves[i]);
    }
    fclose(stream);
}

static void write_duration(char *text, const DirectJob *job)
{
    static const char *const names[] = {
        [LAW_FIXED] = "fixed",         [LAW_UNIFORM] = "uniform",         [LAW_NORMAL] = "normal",
        [LAW_LOGNORMAL] = "lognormal", [LAW_EXPONENTIAL] = "exponential",
    };
    const double *given = job->parameters;
    if (job->law == LAW_HISTOGRAM) {
        /* In tenths, which doubles do not hold exactly. */
        snprintf(text, TEXT_SIZE, "histogram:%.0f=%g,%.0f=%g,%.0f=%g", given[0],
                 job->weights[0] / 10, given[1], job->weights[1] / 10, given[2],
                 job->weights[2] / 10);
    } else if (job->law == LAW_FIXED || job->law == LAW_EXPONENTIAL) {
        snprintf(text, TEXT_SIZE, "%s:%.0f", names[job->law], given[0]);
    } else if (job->law != LAW_LIMIT) {
        snprintf(text, TEXT_SIZE, "%s:%.0f,%.17g", names[job->law], given[0], given[1]);
    }
}

void direct_submit(TestSite *site, const char *id, const DirectJob *job)
{
    char value[TEXT_SIZE] = "";
    char duration[TEXT_SIZE] = "";
    write_value(value, job);
    write_duration(duration, job);
    JobEvent event = submission(site, id, "red/ann", 1, (int64_t)job->limit);
    event.submit_time = amount_given(engine_now(site->engine) - (int64_t)job->age);
    event.held = job->held;
    event.edit.work_done = amount_given((int64_t)job->work_done);
    event.edit.job_class = job->cap > 0 ? "capped" : NULL;
    if (!try_valued(site, event, value, duration)) {
        ck_abort_msg("%s", site->error.message);
    }
}

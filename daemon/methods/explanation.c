#include "daemon/explain/explanation_message.h"
#include "daemon/explain/sentences.h"
#include "daemon/methods/handlers.h"
#include "daemon/reads/scan.h"
#include "daemon/rpc/lookups.h"

static Job *find_pending(const Call *call)
{
    const Fairshare__V1__GetExplanationRequest *request = call->request;
    const Cluster *cluster = call_cluster(call, request->cluster);
    Job *job = cluster != NULL ? job_find(cluster, request->id) : NULL;
    Visibility visibility = visibility_of_activity(call);
    return job != NULL && job->state == JOB_PENDING && visibility_has_job(&visibility, job) ? job
                                                                                            : NULL;
}

static bool explain_pending(Call *call, void *part)
{
    const Analysis *analysis = part;
    Fairshare__V1__GetExplanationResponse *response = call->response;
    Explanation explanation =
        explanation_of(call->engine, engine_planner(call->engine), find_pending(call));
    response->explanation = explanation_to_message(call, &explanation);
    response->explanation->job->forecast = forecaster_describe(
        analysis->forecaster, engine_now(call->engine), call->arena, &explanation.turn.decision);
    sentences_write(call->arena, response->explanation);
    explanation_free(&explanation);
    return true;
}

static void say_state(TextBuffer *text, const Fairshare__V1__Job *job)
{
    JobState state = (JobState)job->state;
    text_append(text, "Job %s is not waiting: ", job->id);
    if (state >= JOB_FINISHED) {
        text_append(text, "it %s%s at %s.", state == JOB_FINISHED ? "" : "was ",
                    job_state_name(state), units_format_time(job->end_time).text);
    } else {
        text_append(text, "it started at %s, and is %s.",
                    units_format_time(job->runs[job->n_runs - 1]->start_time).text,
                    job_state_name(state));
    }
}

/* Lists of jobs show no cluster, so a user cannot know that one must be named. Returns false. */
static bool point_to_cluster(const Call *call, const char *id)
{
    Visibility visibility = visibility_of_activity(call);
    for (const Entity *at = call->site->clusters.names.head; at != NULL; at = at->hh.next) {
        const Job *job = job_find((const Cluster *)at, id);
        if (job != NULL && visibility_has_job(&visibility, job)) {
            return FAIL(call->error, call->error->code,
                        "job '%s' is in cluster '%s'; name that cluster", id, at->name);
        }
    }
    return false;
}

/* GetJob also refuses a job that is unknown or hidden. */
static bool explain_other(Call *call)
{
    const Fairshare__V1__GetExplanationRequest *request = call->request;
    Fairshare__V1__GetJobRequest question = FAIRSHARE__V1__GET_JOB_REQUEST__INIT;
    Fairshare__V1__GetJobResponse answer = FAIRSHARE__V1__GET_JOB_RESPONSE__INIT;
    question.id = request->id;
    question.cluster = request->cluster;
    if (!call_consult(call, handle_get_job, &question, &answer)) {
        return point_to_cluster(call, request->id);
    }
    TextBuffer text = {0};
    say_state(&text, answer.job);
    Fairshare__V1__Explanation *explanation = ARENA_MESSAGE(call->arena, explanation);
    explanation->time = engine_now(call->engine);
    explanation->state = answer.job->state;
    explanation->sentences = arena_new(call->arena, 1, sizeof(*explanation->sentences));
    explanation->sentences[explanation->n_sentences++] = arena_copy_text(call->arena, text.items);
    ARRAY_FREE(text);
    ((Fairshare__V1__GetExplanationResponse *)call->response)->explanation = explanation;
    return true;
}

bool handle_get_explanation(Call *call, Analysis *analysis)
{
    const Job *job = find_pending(call);
    if (job == NULL) {
        return explain_other(call);
    }
    bool must_wait = !job->held && !forecaster_is_ready(analysis->forecaster, call, job);
    return must_wait || scan_answer_on_copy(analysis->tasks, call, explain_pending, analysis);
}

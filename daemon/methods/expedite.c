#include "daemon/methods/handlers.h"
#include "daemon/store/jobs.h"
#include "lib/engine/commands/events.h"

bool handle_expedite_job(Call *call)
{
    const Fairshare__V1__ExpediteJobRequest *request = call->request;
    const Cluster *cluster = call_cluster(call, request->cluster);
    if (cluster == NULL) {
        return false;
    }
    Job *job = job_find(cluster, request->id);
    if (job == NULL || (job->state != JOB_PENDING && !request->undo)) {
        return FAIL(call->error, job == NULL ? ERROR_NOT_FOUND : ERROR_FAILED_PRECONDITION,
                    "cluster '%s' has no pending job '%s'; check the id", cluster->entity.name,
                    request->id);
    }
    if (!request->undo && !text_is_given(request->reason)) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT, "give a reason, for the record");
    }
    if (job->expedited || !request->undo) {
        job_set_expedited(call->engine, job, !request->undo);
        expedite_save(call->database, job, engine_now(call->engine),
                      (Signature){call->author, request->reason});
    }
    return true;
}

/* The functions of job.h that say what a pending job would be billed. */
#include "lib/engine/model/billing_bound.h"
#include "lib/engine/model/job.h"
#include "lib/engine/model/node_billing.h"

/* The number that a job has kept saves a search. But a draft may have been edited since. */
static const ResourceRequest *find_request(const Job *job)
{
    const ResourceRequest *kept =
        job->position.request < job->partition->requests->all.count ? job_request(job) : NULL;
    if (kept != NULL && kept->key.requirements == job->requirements &&
        memcmp(&kept->key.size, &job->shape.size, sizeof(Resources)) == 0) {
        return kept;
    }
    return resource_request_of(job->partition, &job->shape.size, job->requirements);
}

/* Whether the bill can differ with the nodes or the types that the job gets. */
static bool depends_on_placement(const Job *job)
{
    const Weights *weights = &job->partition->spec.weights;
    if (!partition_has_nodes(job->partition)) {
        return weights->named.count > 0;
    }
    return !job->has_billing_rate || billing_has_weights(weights);
}

Width job_width_by_factor(const Job *job, Fraction factor)
{
    const ResourceRequest *request = depends_on_placement(job) ? find_request(job) : NULL;
    if (request != NULL) {
        return billing_rate_width(resource_request_most_rate(request), factor);
    }
    return billing_width(&job->partition->spec.weights, job_billing_rate(job), factor,
                         &job->shape.size);
}

Width job_width(const Job *job)
{
    return job_width_by_factor(job, job->job_class->spec.charge_factor);
}

int64_t job_charge(const Job *job)
{
    return width_usage(job_width(job), job->shape.time_limit);
}

Width job_width_on(const Job *job, const Placement *placement)
{
    if (placement == NULL) {
        return job_width(job);
    }
    const Requirements *wanted = requirements_or_none(job->requirements);
    Billable run = {job->partition, job->shape.size, &wanted->resources, wanted->exclusive,
                    placement};
    return billable_width(&run, job_billing_rate(job), job->job_class->spec.charge_factor);
}

int64_t job_charge_on(const Job *job, const Placement *placement)
{
    return width_usage(job_width_on(job, placement), job->shape.time_limit);
}

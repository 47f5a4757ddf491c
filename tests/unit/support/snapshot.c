#include "tests/unit/support/snapshot.h"
#include "lib/engine/fairshare/account.h"
#include "lib/engine/ledger/ledger.h"

#include <inttypes.h>
#include <stdio.h>

static void print_numbers(FILE *stream, const int64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        fprintf(stream, " %" PRId64, numbers[i]);
    }
}

#define PRINT_NUMBERS(stream, ...)                                                                 \
    print_numbers(stream, (int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__})))

static void print_overrides(FILE *stream, const Overrides *overrides)
{
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        fprintf(stream, " %s", overrides->values[i] != NULL ? overrides->values[i] : "-");
    }
}

static void print_cluster(FILE *stream, const Cluster *cluster)
{
    PRINT_NUMBERS(stream, cluster->sync_id, cluster->sync_open);
    for (const Job *job = cluster->jobs.first; job != NULL; job = job->next) {
        fprintf(stream, "\njob %s", job->id);
        print_numbers(stream, job->shape.size.of, RESOURCE_COUNT);
        PRINT_NUMBERS(stream, job->shape.time_limit, job->state, job->serial, job->run_number,
                      job->membership->entity.id, job->partition->entity.id,
                      job->job_class->entity.id, job->priority, job->held, job->not_before,
                      job->has_own_limit, job->waited, job->waiting_since, job->work_done);
        fprintf(stream, " %s %s", job->value != NULL ? value_curve_text(job->value) : "-",
                job->duration != NULL ? distribution_text(job->duration) : "-");
        if (job->run != NULL) {
            PRINT_NUMBERS(stream, month_usages_sum(&job->run->posted, 0, INT64_MAX));
        }
    }
}

static void print_domain(FILE *stream, const Domain *domain)
{
    print_overrides(stream, &domain->overrides);
    PRINT_NUMBERS(stream, (int64_t)domain->ledger->waivers.count);
    for (size_t i = 0; i < domain->ledger->years.count; i++) {
        const LedgerYear *year = &domain->ledger->years.items[i];
        PRINT_NUMBERS(stream, year->year, year->last_closed, year->carried, year->released);
    }
}

static void print_partition(FILE *stream, const Partition *partition)
{
    const PartitionSpec *spec = &partition->spec;
    PRINT_NUMBERS(stream, partition->cluster->entity.id, partition->domain->entity.id,
                  spec->max_time, partition->jobs.pending, partition->jobs.running);
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        PRINT_NUMBERS(stream, spec->capacity.of[i], spec->unavailable.of[i],
                      spec->weights.of[i].numerator, spec->weights.of[i].denominator,
                      partition->in_use.of[i]);
    }
    print_overrides(stream, &partition->overrides);
}

static void print_class(FILE *stream, const JobClass *job_class)
{
    const JobClassSpec *spec = &job_class->spec;
    PRINT_NUMBERS(stream, spec->tier, spec->max_time, spec->charge_factor.numerator,
                  spec->charge_factor.denominator, (int64_t)job_class->access.projects.count,
                  (int64_t)job_class->access.users.count);
}

static void print_node(FILE *stream, const ShareNode *node)
{
    PRINT_NUMBERS(stream, node->parent != NULL ? node->parent->entity.id : 0,
                  (int64_t)node->children.count);
    for (size_t i = 0; i < node->accounts.count; i++) {
        const Account *account = node->accounts.items[i];
        PRINT_NUMBERS(stream, amount_or(account->spec.shares, -1), account->spec.has_rate,
                      account->spec.rate.numerator, account->spec.rate.denominator,
                      account->fairshare->value.deficit, account->fairshare->value.carried,
                      account->usage);
        fprintf(stream, " %a %a", account->fairshare->decayed.sum,
                account->fairshare->decayed.residue);
        PRINT_NUMBERS(stream, account->fairshare->decayed.era,
                      (int64_t)account->fairshare->running_charge, account->fairshare->reset_time,
                      account->recent_runs.count);
        const Funding *funding = account->funding;
        PRINT_NUMBERS(stream, (int64_t)funding->entries.count, funding->allocation,
                      funding->rate.numerator, funding->rate.denominator,
                      month_usages_sum(&funding->posted, 0, INT64_MAX));
    }
}

static void print_entity(FILE *stream, const Entity *entity)
{
    fprintf(stream, "\n%s %s %d", entity_kind_name(entity->kind), entity->name, entity->removed);
    switch (entity->kind) {
    case ENTITY_NODE:
        fputs(((const Node *)entity)->kind->key, stream);
        break;
    case ENTITY_CLUSTER:
        print_cluster(stream, (const Cluster *)entity);
        break;
    case ENTITY_DOMAIN:
        print_domain(stream, (const Domain *)entity);
        break;
    case ENTITY_PARTITION:
        print_partition(stream, (const Partition *)entity);
        break;
    case ENTITY_CLASS:
        print_class(stream, (const JobClass *)entity);
        break;
    case ENTITY_PROJECT:
    case ENTITY_MEMBERSHIP:
        print_node(stream, (const ShareNode *)entity);
        break;
    }
}

char *snapshot_take(const Engine *engine)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    const Changes *changes = &engine_site(engine)->changes;
    fprintf(stream, "unsaved %d %zu %zu %zu %zu", changes->site_settings, changes->entities.count,
            changes->accounts.count, changes->jobs.count, changes->manual_charges.count);
    PRINT_NUMBERS(stream, engine_now(engine), engine_site(engine)->last_serial);
    print_overrides(stream, &engine_site(engine)->overrides);

    const Registry *registries[] = {&engine_site(engine)->clusters, &engine_site(engine)->domains,
                                    &engine_site(engine)->partitions, &engine_site(engine)->classes,
                                    &engine_site(engine)->share_nodes};
    for (size_t i = 0; i < COUNT_OF(registries); i++) {
        for (size_t j = 0; j < registries[i]->all.count; j++) {
            print_entity(stream, registries[i]->all.items[j]);
        }
    }
    fclose(stream);
    return text;
}

#include "daemon/api/messages.h"
#include "daemon/methods/handlers.h"
#include "lib/config/config.h"
#include "lib/engine/commands/partitions.h"

bool handle_add_domain(Call *call)
{
    const Fairshare__V1__AddDomainRequest *request = call->request;
    const SettingEdit *edits =
        setting_edits_of(call->arena, request->settings, request->n_settings);
    return config_refuse_host_settings(edits, request->n_settings, call->error) &&
           domain_add(call->engine, request->name, edits, request->n_settings, call->error) != NULL;
}

bool handle_change_domain(Call *call)
{
    const Fairshare__V1__ChangeDomainRequest *request = call->request;
    Domain *domain = call_domain(call, request->name);
    const SettingEdit *edits =
        setting_edits_of(call->arena, request->settings, request->n_settings);
    return domain != NULL && config_refuse_host_settings(edits, request->n_settings, call->error) &&
           domain_change(call->engine, domain, edits, request->n_settings, call->error);
}

bool handle_remove_domain(Call *call)
{
    const Fairshare__V1__RemoveDomainRequest *request = call->request;
    Domain *domain =
        name_require(&call->site->domains.names, ENTITY_DOMAIN, request->name, call->error);
    return domain != NULL && domain_remove(call->engine, domain, call->error);
}

static Fairshare__V1__Domain *domain_to_message(const Call *call, const Domain *domain)
{
    const Engine *engine = call->engine;
    Fairshare__V1__Domain *message = ARENA_MESSAGE(call->arena, domain);
    message->name = domain->entity.name;
    Fraction width = domain_width(engine_site(engine), domain);
    message->width = amount_divide_up((Wide)width.numerator, (Wide)width.denominator);
    message->settings =
        overrides_to_messages(call->arena, &domain->overrides, &message->n_settings);
    message->partitions =
        arena_new(call->arena, engine_site(engine)->partitions.all.count, sizeof(char *));
    for (const Partition *at = partition_next(engine_site(engine), NULL); at;
         at = partition_next(engine_site(engine), at)) {
        if (at->domain == domain) {
            message->partitions[message->n_partitions++] = at->entity.name;
        }
    }
    return message;
}

bool handle_list_domains(Call *call)
{
    Fairshare__V1__ListDomainsResponse *response = call->response;
    const Registry *domains = &call->site->domains;
    response->domains = arena_new(call->arena, domains->all.count, sizeof(*response->domains));
    for (size_t i = 0; i < domains->all.count; i++) {
        if (!domains->all.items[i]->removed) {
            response->domains[response->n_domains++] =
                domain_to_message(call, (const Domain *)domains->all.items[i]);
        }
    }
    return true;
}

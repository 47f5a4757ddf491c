/* Builds an engine again from the records that a store has kept.
 *
 * Call restore_begin, then the other functions in the order in which they are declared here, and
 * restore_finish last. Give the records of one kind in order of id. Nothing here enters the change
 * set.
 *
 * Each record has only its stored fields set. The engine copies the record and its text. A pointer
 * in a record refers to an entity that has been restored already; registry_get finds one by its id.
 * A function returns false if the record does not fit the earlier ones, as when its id is not the
 * next one. That means that the store is damaged, and the engine can then only be freed. */
#pragma once

#include "lib/engine/commands/engine.h"
#include "lib/engine/fairshare/account.h"

/* All that is stored of an account, gathered from the layers that keep it. */
typedef struct {
    const ShareNode *node;
    const Domain *domain;
    AccountSpec spec;
    int64_t usage;
    Value value;
    bool has_award_rate;
    Fraction award_rate;
    Decayed decayed;
    int64_t reset_time;
} AccountRecord;

/* What a store writes for an account in the change set. */
AccountRecord account_record(const Account *account);

Engine *restore_begin(int64_t now, int64_t last_serial, int64_t last_booking_id);

/* Give the zones in order of name, and among them every zone that a setting names. */
void restore_zone(Engine *engine, const Zone *record);

bool restore_cluster(Engine *engine, const Cluster *record, const ResourceList *pooled);
bool restore_domain(Engine *engine, const Domain *record);
bool restore_partition(Engine *engine, const Partition *record, const ResourceList *pooled);

/* A kind's id is its number plus 1. */
bool restore_node_kind(Engine *engine, int64_t id, const NodeSpec *record);
bool restore_node(Engine *engine, const Node *record);
/* Gives the partitions what follows from their nodes. Call it even if there are none. */
void restore_nodes_finish(Engine *engine);

/* `owner` is a domain, a partition, or NULL for the whole site. */
bool restore_setting(Engine *engine, Entity *owner, SettingEdit setting, Error *error);

/* The parent is read only for a membership. A project may have been moved beneath a younger one, so
 * it gets its parent once all nodes exist. */
bool restore_share_node(Engine *engine, const ShareNode *record);
/* These two return false if the project would be beneath itself, or merged into itself. */
bool restore_project_parent(ShareNode *project, ShareNode *parent);
bool restore_project_merge(ShareNode *project, ShareNode *target, int64_t time);

/* The class's access list is not read. */
bool restore_class(Engine *engine, const JobClass *record);
/* Opens the class to `user`, or to `project` if `user` is empty. */
void restore_class_access(JobClass *job_class, ShareNode *project, const char *user);

void restore_account(const AccountRecord *record);
/* Give the runs of one account in order of number. */
void restore_recent_run(Account *account, int64_t number, const RecentRun *record);

void restore_ledger_year(Domain *domain, const LedgerYear *record);
/* Also returns false if the entry's year, or the entry that it reverses, is missing. */
bool restore_ledger_entry(Engine *engine, const LedgerEntry *record);
void restore_waiver(const Waiver *record);
void restore_posting(const Lineage *lineage, MonthUsage posted);

bool restore_limits(Engine *engine, const Limits *record);
void restore_booking(const Booking *record);

/* Takes over the live jobs with their open runs, frees the list, and builds the engine's indexes.
 * This is the slow step, and it needs nothing more from the store. */
void restore_finish(Engine *engine, JobList *jobs);

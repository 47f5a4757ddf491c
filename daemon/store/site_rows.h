/* Writes the rows of settings, entities and accounts. load.h reads them. */
#pragma once

#include "daemon/store/store.h"

void settings_save_site(Database *database, const Engine *engine);
void entity_save(Database *database, const Entity *entity);
void account_save(Database *database, const Account *account);
void recent_run_save(Database *database, const Account *account, int64_t number);

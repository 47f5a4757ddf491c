#include "client/fsctl/command.h"

const Command page_commands[] = {
    {0},
};

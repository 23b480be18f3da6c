#include "cli/command.h"

int main(int count, char **words) {
    return motif_command(count, (const char *const *)words);
}

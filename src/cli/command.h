// The `motif` command, for the program's main() and for the Python package.
#pragma once

// Returns the exit status: 0, 1 if the work failed, or 2 if the words were wrong.
int motif_command(int count, const char *const *words);

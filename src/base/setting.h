// Settings from the environment.
#pragma once

#include <stdlib.h>

// NULL if the variable is unset or empty, which is how a shell most easily turns one off.
static inline const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

#include "base/symbols.h"

#include <dlfcn.h>
#include <string.h>

motif_status symbols_load(const char *const *libraries, const Symbol *symbols, size_t count,
                          void *table) {
    void *library = dlopen(libraries[0], RTLD_NOW | RTLD_LOCAL);
    if (!library)
        error_set(MOTIF_ERROR_DEVICE, "%s", dlerror());
    while (!library && *++libraries)
        library = dlopen(*libraries, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return MOTIF_ERROR_DEVICE;
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address && !symbols[i].optional)
            return error_set(MOTIF_ERROR_DEVICE, "%s is too old: it lacks %s", *libraries,
                             symbols[i].name);
        memcpy((char *)table + symbols[i].offset, (const void *)&address, sizeof address);
    }
    return MOTIF_OK;
}

// Every function that double.c does not define succeeds, and does nothing.
#include "backend/cuda/driver.h"

#define X(name, version, parameters)                                                               \
    CuResult cu##name##version(void);                                                              \
    __attribute__((weak)) CuResult cu##name##version(void) {                                       \
        return 0;                                                                                  \
    }
CUDA_FUNCTIONS(X)

#include "emit/c_family/printer.h"

__attribute__((weak)) const Dialect host_dialect;

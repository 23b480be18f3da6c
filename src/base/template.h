// Generated text. A template file (*.in) holds parts, each after a line "@@ name", in which
// "@key@" stands for a value. Values are copied as they are, and never read as templates.
#pragma once

#include "base/text.h"

// `values` holds keys and their values in turn, and ends with NULL.
void template_write(Text *text, const char *path, const char *part, const char *const *values);

#define TEMPLATE(text, path, part, ...)                                                            \
    template_write(text, path, part, (const char *const[]){__VA_ARGS__, NULL})

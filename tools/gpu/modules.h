// What the tracer reads in the program and the libraries that it has loaded.
#pragma once

#include <stdbool.h>

bool has_managed_variables(void);

// What the tracer reads, and changes, in the program and the libraries that it has loaded.
#pragma once

#include <stdbool.h>

bool has_managed_variables(void);

// From now on, calls of the library's function reach the replacement. That also goes for code that is loaded later, or
// that asks dlsym. The replacement's own module is left alone.
void redirect_function(void *function, void *replacement);

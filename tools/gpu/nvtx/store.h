// Keeps ranges and their names, in bounded memory. Any threads may call these at once.
#pragma once

#include <stdint.h>

typedef struct RangeName RangeName;

// Of a longer name only this many bytes are kept. A report shows fewer.
enum { LONGEST_RANGE_NAME = 255 };

// The same text gives the same name, which lasts.
RangeName *range_name(const char *text);

// Ranges nest within one domain of one thread. Domain 0 is the default one.
enum { MOST_DOMAINS = 256 };
int domain_number(const char *name);  // MOST_DOMAINS if there is no room for it, and then its pushes are left out

// Each returns the range's depth, from 0, or a negative number if it has none.
int push_range(int domain, RangeName *name);
int pop_range(int domain);

// The id is never 0. An id that names no open range is ignored.
enum { UNKEPT_RANGE = INT32_MAX };
uint64_t start_range(RangeName *name);
void end_range(uint64_t id);

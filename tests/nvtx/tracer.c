// Stands in for the tracer. Its clock ticks once each time that it is read, and it prints the ranges at exit.
#include <stdatomic.h>
#include <stdio.h>

#include "gpu/nvtx/ranges.h"
#include "trace/trace.h"

static atomic_long ticks, new_names;

Nanos trace_now(void) { return ++ticks; }

void on_new_range_name(void) { new_names++; }

__attribute__((destructor)) static void print_ranges(void) {
    collect_ranges();
    for (int i = 0; i < trace.range_count; i++)
        printf("%s %ld-%ld\n", trace.ranges[i].name, trace.ranges[i].start, trace.ranges[i].end);
    if (ranges_notice()) puts(ranges_notice());
    printf("%ld new\n", (long)new_names);
}

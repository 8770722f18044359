#include <stdlib.h>

#include "order.h"

static int by_start(const void *a, const void *b) {
    return COMPARE(((const Span *)a)->start, ((const Span *)b)->start);
}

// Most lists are, and qsort is no quicker for that.
static bool is_in_order(const Span *spans, int count) {
    for (int i = 1; i < count; i++)
        if (spans[i].start < spans[i - 1].start) return false;
    return true;
}

int unite(Span *spans, int count) {
    int kept = 0;
    if (!is_in_order(spans, count)) qsort(spans, count, sizeof *spans, by_start);
    for (int i = 0; i < count; i++) {
        if (kept && spans[i].start <= spans[kept - 1].end)
            spans[kept - 1].end = max(spans[kept - 1].end, spans[i].end);
        else
            spans[kept++] = spans[i];
    }
    return kept;
}

Nanos time_covered(Span *spans, int count) {
    Nanos total = 0;
    for (int i = unite(spans, count) - 1; i >= 0; i--) total += spans[i].end - spans[i].start;
    return total;
}

// Random numbers that are the same on every machine, and leave those of the C library alone.
#ifndef SEEDED_H
#define SEEDED_H

#include <stdint.h>

static uint64_t random_state = 1;

// The factor spreads neighbouring seeds far apart.
static inline void seed_with(uint64_t seed) { random_state = seed * 0x9e3779b97f4a7c15u; }

static int below(int limit) {
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (int)(random_state >> 33) % limit;
}

#endif

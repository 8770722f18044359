// Lets the stand-in call tools/gpu/races/patch.cu as ordinary code, on one thread.
#define __device__
#define __noinline__

static const struct { unsigned x, y, z; } threadIdx = {}, blockIdx = {};

static unsigned long long atomicCAS(unsigned long long *place, unsigned long long expected, unsigned long long value) {
    const unsigned long long old = *place;
    if (old == expected) *place = value;
    return old;
}

static void atomicOr(unsigned *place, unsigned bits) { *place |= bits; }

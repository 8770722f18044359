// What code inside a kernel may use: its indexes, barriers, atomics, conversions and CUDA's extra maths.
#pragma once

// __global__, __device__, __constant__, __managed__, __shared__ and __launch_bounds__ are left for the translator.
#define __forceinline__ inline
#define __grid_constant__

extern "C" {
extern __attribute__((tls_model("local-exec"))) __thread const uint3 threadIdx, blockIdx, blockDim, gridDim;
}
constexpr int warpSize = 32;

SIM_INLINE void __syncthreads() { __sim_barrier(0); }
SIM_INLINE int __syncthreads_count(int vote) { return __sim_barrier(vote); }
SIM_INLINE int __syncthreads_or(int vote) { return __sim_barrier(vote) != 0; }
SIM_INLINE int __syncthreads_and(int vote) { return __sim_barrier(!vote) == 0; }
SIM_INLINE void __nanosleep(unsigned nanoseconds) { __sim_sleep_thread(nanoseconds); }

SIM_INLINE void __threadfence() { __sim_fence(); }
SIM_INLINE void __threadfence_system() { __sim_fence(); }
SIM_INLINE void __threadfence_block() {}

// The access is announced as atomic, so the compiler must not announce it again as a plain one.
#define SIM_UNWATCHED __attribute__((no_sanitize("thread", "kernel-address"), noinline))

// What an atomic returns shows its place in the order. The translator says where the program does not use that.
#define SIM_ONE_ATOMIC(name, is_system_wide, kind, reads, result, ...)                   \
    template <bool is_used = true, class T>                                              \
    SIM_UNWATCHED T name(T *address, ##__VA_ARGS__, typename SimSame<T>::Type value) {   \
        __sim_atomic_access(address, sizeof(T), reads ? __builtin_return_address(0) : 0, \
                            is_used ? SIM_IN_ORDER : kind, is_system_wide);              \
        const T old = *address;                                                          \
        *address = (result);                                                             \
        return old;                                                                      \
    }
#define SIM_ATOMIC(name, ...)                        \
    SIM_ONE_ATOMIC(name, false, __VA_ARGS__)         \
    SIM_ONE_ATOMIC(name##_block, false, __VA_ARGS__) \
    SIM_ONE_ATOMIC(name##_system, true, __VA_ARGS__)
template <class T>
struct SimSame {
    typedef T Type;
};
SIM_ATOMIC(atomicCAS, SIM_IN_ORDER, true, old == expected ? value : old, typename SimSame<T>::Type expected)
SIM_ATOMIC(atomicAdd, SIM_ADD, true, old + value)
SIM_ATOMIC(atomicSub, SIM_ADD, true, old - value)
SIM_ATOMIC(atomicExch, SIM_IN_ORDER, false, value)
SIM_ATOMIC(atomicMin, SIM_MIN, true, value < old ? value : old)
SIM_ATOMIC(atomicMax, SIM_MAX, true, value > old ? value : old)
SIM_ATOMIC(atomicAnd, SIM_AND, true, old &value)
SIM_ATOMIC(atomicOr, SIM_OR, true, old | value)
SIM_ATOMIC(atomicXor, SIM_XOR, true, old ^ value)
SIM_ATOMIC(atomicInc, SIM_IN_ORDER, true, old >= value ? 0 : old + 1)
SIM_ATOMIC(atomicDec, SIM_IN_ORDER, true, old == 0 || old > value ? value : old - 1)

// Each part of a vector is updated atomically, but not the whole.
template <bool is_used = true>
SIM_INLINE float2 atomicAdd(float2 *to, float2 value) {
    return {atomicAdd<is_used, float>(&to->x, value.x), atomicAdd<is_used, float>(&to->y, value.y)};
}
template <bool is_used = true>
SIM_INLINE float4 atomicAdd(float4 *to, float4 value) {
    return {atomicAdd<is_used, float>(&to->x, value.x), atomicAdd<is_used, float>(&to->y, value.y),
            atomicAdd<is_used, float>(&to->z, value.z), atomicAdd<is_used, float>(&to->w, value.w)};
}

// A GPU saturates to 32 or 64 bits, and then drops the upper ones. The translator puts this into each cast.
template <class To>
struct SimSaturated {
    To value;
    template <class From>
    SIM_INLINE constexpr SimSaturated(From from) : value((To)from) {}
    SIM_INLINE constexpr SimSaturated(float from) : value(convert(from, sizeof(To) == 8)) {}
    SIM_INLINE constexpr SimSaturated(double from) : value(convert(from, true)) {}
    SIM_INLINE constexpr operator To() const { return value; }

    __attribute__((no_sanitize("float-cast-overflow"))) static constexpr To convert(double from, bool nan_is_top_bit) {
        constexpr bool is_signed = (To)-1 < 0;
        constexpr unsigned long long top_bit = 1ull << (sizeof(To) == 8 ? 63 : 31),
                                     most = top_bit - 1 + !is_signed * top_bit;
        if (from > (is_signed ? -(double)top_bit : -1) && from < most + 1.0)
            return is_signed ? (To)(long long)from : (To)(unsigned long long)from;
        return from > 0 ? (To)most : (from < 0 ? is_signed : nan_is_top_bit) ? (To)top_bit : 0;
    }
};

// A GPU shifts every bit out where a CPU would wrap the amount. The translator makes a << SimShift() << b of a << b.
struct SimShift {};
template <class T>
struct SimShifted {
    T value;
    template <class By>
    SIM_INLINE constexpr T operator<<(By by) const {
        return (value << ((unsigned)by & (8 * sizeof(T) - 1))) & -(T)((unsigned)by < 8 * sizeof(T));
    }
    template <class By>
    SIM_INLINE constexpr T operator>>(By by) const {
        const T inside = -(T)((unsigned)by < 8 * sizeof(T));
        return value >> (((unsigned)by | ~inside) & (8 * sizeof(T) - 1)) & ((T)-1 < 0 ? -1 : inside);
    }
};
template <class T>
SIM_INLINE constexpr auto operator<<(T value, SimShift &&) -> SimShifted<decltype(+value % 1)> {
    return {value};
}
template <class T>
SIM_INLINE constexpr auto operator<<(T &&object, const volatile SimShift &&) -> T && {
    return static_cast<T &&>(object);
}  // a class's own

// clang-format off
// Two type parameters, so that std::min and std::max win wherever they apply too. A NaN is ignored.
template <class T, class Other> SIM_INLINE auto min(T a, Other b) -> decltype(a + b) { return (b < a) | (a != a) ? b : a; }
template <class T, class Other> SIM_INLINE auto max(T a, Other b) -> decltype(a + b) { return (a < b) | (a != a) ? b : a; }
#define SIM_MIN_AND_MAX(prefix, T) SIM_INLINE T prefix##min(T a, T b) { return min(a, b); } SIM_INLINE T prefix##max(T a, T b) { return max(a, b); }
SIM_MIN_AND_MAX(u, unsigned) SIM_MIN_AND_MAX(ll, long long) SIM_MIN_AND_MAX(ull, unsigned long long)
template <class T> SIM_INLINE T __ldg(const T *address) { return *address; }
// clang-format on

#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __expf expf
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __exp10f exp10f
#define __powf __sim_powf
#define __sincosf sincosf
#define __fmaf_rn fmaf
#define __fsqrt_rn sqrtf
#define __popc __builtin_popcount
#define __popcll __builtin_popcountll
#define __ffs __builtin_ffs
#define __ffsll __builtin_ffsll
#define rsqrtf(x) (1 / sqrtf(x))
#define rsqrt(x) (1 / sqrt(x))
SIM_INLINE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
SIM_INLINE float __fdividef(float a, float b) { return a / b * (float)!(fabsf(b) > 0x1p126f); }  // 0 for so large a b
SIM_INLINE float __fadd_rn(float a, float b) { return a + b; }
SIM_INLINE float __fmul_rn(float a, float b) { return a * b; }
SIM_INLINE float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
SIM_INLINE float __fsub_rn(float a, float b) { return a - b; }
SIM_INLINE float __frcp_rn(float x) { return 1 / x; }
SIM_INLINE float __int2float_rn(int x) { return x; }
SIM_INLINE int __float2int_rn(float x) { return SimSaturated<int>(rintf(x)); }
SIM_INLINE int __float2int_rz(float x) { return SimSaturated<int>(x); }
SIM_INLINE int __float2int_rd(float x) { return SimSaturated<int>(floorf(x)); }
SIM_INLINE int __float2int_ru(float x) { return SimSaturated<int>(ceilf(x)); }
SIM_INLINE unsigned __float2uint_rn(float x) { return SimSaturated<unsigned>(rintf(x)); }
SIM_INLINE int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
SIM_INLINE unsigned __brev(unsigned x) {
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    return __builtin_bswap32((x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f));
}
SIM_INLINE float __fdiv_rn(float a, float b) { return a / b; }
SIM_INLINE int __mul24(int a, int b) {
    return (int)((long long)((int)((unsigned)a << 8) >> 8) * ((int)((unsigned)b << 8) >> 8));
}
SIM_INLINE unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
SIM_INLINE unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
#define sinpif(x) ((float)sin(M_PI * (x)))
#define cospif(x) ((float)cos(M_PI * (x)))
#define normcdff(x) ((float)normcdf(x))
#define normcdf(x) (erfc(-M_SQRT1_2 * (x)) / 2)

#define SIM_SAME_BITS(name, To, From)                       \
    SIM_INLINE To name(From value) {                        \
        To result;                                          \
        (__builtin_memcpy)(&result, &value, sizeof result); \
        return result;                                      \
    }
SIM_SAME_BITS(__float_as_int, int, float)
SIM_SAME_BITS(__int_as_float, float, int)
SIM_SAME_BITS(__float_as_uint, unsigned, float)
SIM_SAME_BITS(__uint_as_float, float, unsigned)
SIM_SAME_BITS(__double_as_longlong, long long, double)
SIM_SAME_BITS(__longlong_as_double, double, long long)

// What every kernel file starts with. launch.rs defines BF16, PACK and LANES before it.
// It includes no header, so that running needs NVRTC's library and nothing else of the toolkit.

typedef unsigned long long Count;

#define KERNEL extern "C" __global__ void
#define INLINE static __device__ __forceinline__
#define EACH(i) _Pragma("unroll") for (int i = 0; i < PACK; i++)

constexpr int WARP = 32;

#if BF16
typedef unsigned short Stored;
INLINE float widened(Stored value) { return __uint_as_float((unsigned)value << 16); }
// To the nearest, and to the even one on a tie. A NaN must not carry over into zero.
INLINE Stored narrowed(float value) {
    unsigned bits = __float_as_uint(value);
    return value != value ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}
#else
typedef float Stored;
INLINE float widened(Stored value) { return value; }
INLINE Stored narrowed(float value) { return value; }
#endif

// Neighbouring values as they lie in memory, which move 16 bytes at a time if they can.
struct alignas(PACK * sizeof(Stored) % 16 == 0 ? 16 : sizeof(Stored)) Pack {
    Stored at[PACK];
};

// The same in registers.
struct Floats {
    float at[PACK];
};

INLINE Floats load(const Pack* place) {
    Pack pack = *place;
    Floats values;
    EACH(i) values.at[i] = widened(pack.at[i]);
    return values;
}

INLINE void store(Pack* place, const Floats& values) {
    Pack pack;
    EACH(i) pack.at[i] = narrowed(values.at[i]);
    *place = pack;
}

INLINE float dot(const Floats& first, const Floats& second) {
    float sum = 0;
    EACH(i) sum += first.at[i] * second.at[i];
    return sum;
}

INLINE Count this_thread() { return (Count)blockIdx.x * blockDim.x + threadIdx.x; }

// Over each run of `lanes` threads. The whole warp must call it.
INLINE float sum_over(int lanes, float value) {
    for (int gap = lanes / 2; gap > 0; gap /= 2) value += __shfl_xor_sync(~0u, value, gap);
    return value;
}

INLINE float largest_in_warp(float value) {
    for (int gap = WARP / 2; gap > 0; gap /= 2) value = fmaxf(value, __shfl_xor_sync(~0u, value, gap));
    return value;
}

// What dropout multiplies the value at `place` by. It is a hash, so no mask is stored.
INLINE float kept(float rate, Count seed, unsigned place) {
    unsigned bits = place * 0x9E3779B9u ^ (unsigned)seed;
    bits = (bits ^ bits >> 16) * 0x85EBCA6Bu;
    bits = (bits ^ bits >> 13) * 0xC2B2AE35u;
    return bits < (unsigned)(rate * 4294967296.0f) ? 0.0f : 1.0f / (1.0f - rate);
}

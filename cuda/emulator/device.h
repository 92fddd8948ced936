// What CUDA gives a kernel, for a plain C++ compiler. driver.cpp puts it before each program.

#include <cmath>
#include <cstring>
#include <utility>

#define __global__
#define __device__
#define __forceinline__ inline
#define __expf expf

struct Place {
    unsigned x;
};

// The driver sets these four.
extern "C" {
Place threadIdx, blockIdx, blockDim;
float (*exchange)(float value, int gap);
}

inline float __shfl_xor_sync(unsigned, float value, int gap) { return exchange(value, gap); }

template <class To, class From> To same_bits(From from) {
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
}
inline float __uint_as_float(unsigned bits) { return same_bits<float>(bits); }
inline unsigned __float_as_uint(float value) { return same_bits<unsigned>(value); }

template <class... Types, std::size_t... places>
void call(void (*kernel)(Types...), void** arguments, std::index_sequence<places...>) {
    kernel(*static_cast<Types*>(arguments[places])...);
}

template <class... Types> void call(void (*kernel)(Types...), void** arguments) {
    call(kernel, arguments, std::index_sequence_for<Types...>());
}

// Stands in for NVIDIA's driver, NVRTC and cuBLAS, so that the kernels are tested with no card.
//
// Programs are compiled for the CPU, and every call finishes before it returns. So it checks the
// arithmetic, and says nothing about speed or about the order of queued work.

#include <dlfcn.h>
#include <ucontext.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <mutex>
#include <regex>
#include <string>
#include <vector>

#define CALL extern "C" int
#define DOES_NOTHING(name) CALL name() { return 0; }
#define GIVES(name, type, value) CALL name(type* result) { *result = value; return 0; }

static char handle;

// ---- The card ----

DOES_NOTHING(cuInit)
DOES_NOTHING(cuCtxSetCurrent)
DOES_NOTHING(cuDevicePrimaryCtxRelease_v2)
DOES_NOTHING(cuMemPoolSetAttribute)
DOES_NOTHING(cuModuleUnload)
DOES_NOTHING(cuStreamDestroy_v2)
DOES_NOTHING(cuStreamSynchronize)
GIVES(cuCtxGetCurrent, void*, &handle)
GIVES(cuDeviceGet, int, 0)
GIVES(cuDeviceGetCount, int, 1)
GIVES(cuDeviceGetDefaultMemPool, void*, &handle)
GIVES(cuDevicePrimaryCtxRetain, void*, &handle)
GIVES(cuDeviceTotalMem_v2, size_t, 8ull << 30)
GIVES(cuStreamCreate, void*, &handle)
// Compute capability 8.8, which has bf16, and a yes to memory pools.
GIVES(cuDeviceGetAttribute, int, 8)

CALL cuDeviceGetName(char* name, int room) { return snprintf(name, room, "emulator"), 0; }

// ---- Memory ----

// It starts as NaNs, so that reading what was never written spoils the result.
CALL cuMemAllocAsync(void** address, size_t bytes) {
    return *address = memset(aligned_alloc(256, bytes), 0xFF, bytes), 0;
}
CALL cuMemFreeAsync(void* address) { return free(address), 0; }
CALL cuMemsetD8Async(void* to, unsigned char byte, size_t bytes) { return memset(to, byte, bytes), 0; }

#define COPIES(name) CALL name(void* to, const void* from, size_t bytes) { return memcpy(to, from, bytes), 0; }
COPIES(cuMemcpyHtoDAsync_v2)
COPIES(cuMemcpyDtoHAsync_v2)
COPIES(cuMemcpyDtoDAsync_v2)

// ---- Compiling. The "PTX" of a program is its source. ----

DOES_NOTHING(nvrtcCompileProgram)
CALL nvrtcCreateProgram(char** program, const char* source) { return *program = strdup(source), 0; }
CALL nvrtcDestroyProgram(char** program) { return free(*program), 0; }
CALL nvrtcGetPTXSize(const char* program, size_t* bytes) { return *bytes = strlen(program) + 1, 0; }
CALL nvrtcGetPTX(const char* program, char* ptx) { return strcpy(ptx, program), 0; }

static std::mutex one_at_a_time;

// BUILT is the folder that holds this library and device.h. It keeps compiled programs too.
CALL cuModuleLoadData(void** module, const char* ptx) {
    std::lock_guard lock(one_at_a_time);
    std::string kernels = ptx, source = "#include \"device.h\"\n" + kernels;
    std::regex kernel(R"(\nKERNEL (\w+))");
    for (std::sregex_iterator found(kernels.begin(), kernels.end(), kernel), end; found != end; ++found)
        source += found->format("extern \"C\" void start_$1(void** all) { call($1, all); }\n");
    std::string library = BUILT "/" + std::to_string(std::hash<std::string>()(source));
    if (!std::filesystem::exists(library)) {
        std::string own = library + "-" + std::to_string(getpid());
        std::string command = "c++ -O1 -std=c++17 -shared -fPIC -Wl,-Bsymbolic -I'" BUILT "' -xc++ -";
        FILE* compiler = popen((command + " -o '" + own + "'").c_str(), "w");
        fputs(source.c_str(), compiler);
        if (pclose(compiler) != 0) return 1;
        std::filesystem::rename(own, library);
    }
    return !(*module = dlopen(library.c_str(), RTLD_NOW));
}

// ---- Running. A warp's threads take turns, and change over at each shuffle. ----

constexpr unsigned WARP = 32;

static struct {
    void (*start)(void**);
    void** arguments;
    unsigned lane, shuffles[WARP];
    bool finished[WARP];
    // Two sets, since one lane can reach the next shuffle before the others have read this one.
    float offered[2][WARP];
    ucontext_t scheduler, lanes[WARP];
    char stacks[WARP][1 << 16];
} warp;

static float exchange(float value, int gap) {
    unsigned lane = warp.lane;
    float* offered = warp.offered[warp.shuffles[lane]++ % 2];
    offered[lane] = value;
    swapcontext(&warp.lanes[lane], &warp.scheduler);
    return offered[lane ^ gap];
}

static void run_lane() {
    warp.start(warp.arguments);
    warp.finished[warp.lane] = true;
}

// Returns whether it shuffled.
static bool run_warp(unsigned& thread_index, unsigned first_thread) {
    for (unsigned lane = 0; lane < WARP; lane++) {
        getcontext(&warp.lanes[lane]);
        warp.lanes[lane].uc_stack = {warp.stacks[lane], 0, sizeof warp.stacks[lane]};
        warp.lanes[lane].uc_link = &warp.scheduler;
        makecontext(&warp.lanes[lane], run_lane, 0);
        warp.shuffles[lane] = warp.finished[lane] = 0;
    }
    while (!warp.finished[0]) {
        for (warp.lane = 0; warp.lane < WARP; warp.lane++) {
            thread_index = first_thread + warp.lane;
            swapcontext(&warp.scheduler, &warp.lanes[warp.lane]);
            if (warp.finished[warp.lane] != warp.finished[0]) {
                fputs("a lane left its warp before a shuffle\n", stderr);
                abort();
            }
        }
    }
    return warp.shuffles[0] > 0;
}

CALL cuModuleGetFunction(void** function, void* module, const char* name) {
    return !(*function = dlsym(module, ("start_" + std::string(name)).c_str()));
}

CALL cuLaunchKernel(void (*start)(void**), unsigned blocks, unsigned, unsigned, unsigned threads,
                    unsigned, unsigned, unsigned, void*, void** arguments) {
    std::lock_guard lock(one_at_a_time);
    Dl_info library;
    dladdr((void*)start, &library);
    void* module = dlopen(library.dli_fname, RTLD_NOW);
    auto place = [&](const char* name) -> unsigned& { return *(unsigned*)dlsym(module, name); };
    unsigned &block = place("blockIdx"), &thread = place("threadIdx");
    place("blockDim") = threads;
    *(void**)dlsym(module, "exchange") = (void*)exchange;
    warp.start = start, warp.arguments = arguments;

    // Taking turns is slow, so the first warp shows whether the kernel needs it.
    block = 0;
    bool shuffles = run_warp(thread, 0);
    for (; block < blocks; block++)
        for (unsigned first = block ? 0 : WARP; first < threads; first += WARP) {
            if (shuffles) run_warp(thread, first);
            else for (thread = first; thread < first + WARP; thread++) start(arguments);
        }
    return 0;
}

// ---- cuBLAS, whose matrices lie column by column ----

DOES_NOTHING(cublasDestroy_v2)
DOES_NOTHING(cublasSetStream_v2)
GIVES(cublasCreate_v2, void*, &handle)

constexpr int BF16 = 14;

static float get(const void* values, int kind, size_t at) {
    uint32_t bits = kind == BF16 ? uint32_t(((const uint16_t*)values)[at]) << 16 : ((const uint32_t*)values)[at];
    float value;
    return memcpy(&value, &bits, 4), value;
}

static void put(void* values, int kind, size_t at, float value) {
    uint32_t bits;
    memcpy(&bits, &value, 4);
    if (kind != BF16) ((uint32_t*)values)[at] = bits;
    else ((uint16_t*)values)[at] = value != value ? 0x7FC0 : (bits + 0x8000) >> 16;
}

CALL cublasGemmStridedBatchedEx(void*, int a_turned, int b_turned, int m, int n, int k, const float* alpha,
                                const void* a, int a_kind, int a_lead, long long a_stride,
                                const void* b, int b_kind, int b_lead, long long b_stride, const float* beta,
                                void* c, int c_kind, int c_lead, long long c_stride, int layers) {
    constexpr int INVALID_VALUE = 7;
    if (a_kind != b_kind || a_lead < (a_turned ? k : m) || b_lead < (b_turned ? n : k) || c_lead < m)
        return INVALID_VALUE;
    std::vector<float> left(size_t(m) * k), sums(m);
    for (int layer = 0; layer < layers; layer++) {
        for (size_t p = 0; p < size_t(k); p++)
            for (size_t i = 0; i < size_t(m); i++)
                left[p * m + i] = get(a, a_kind, layer * a_stride + (a_turned ? i * a_lead + p : p * a_lead + i));
        for (size_t j = 0; j < size_t(n); j++) {
            sums.assign(m, 0);
            for (size_t p = 0; p < size_t(k); p++) {
                float right = get(b, b_kind, layer * b_stride + (b_turned ? p * b_lead + j : j * b_lead + p));
                for (int i = 0; i < m; i++) sums[i] += left[p * m + i] * right;
            }
            for (int i = 0; i < m; i++) {
                size_t at = layer * c_stride + j * c_lead + i;
                put(c, c_kind, at, *alpha * sums[i] + (*beta == 0 ? 0 : *beta * get(c, c_kind, at)));
            }
        }
    }
    return 0;
}

CALL cublasGemmEx(void*, int a_turned, int b_turned, int m, int n, int k, const float* alpha,
                  const void* a, int a_kind, int a_lead, const void* b, int b_kind, int b_lead,
                  const float* beta, void* c, int c_kind, int c_lead) {
    return cublasGemmStridedBatchedEx(nullptr, a_turned, b_turned, m, n, k, alpha, a, a_kind, a_lead, 0,
                                      b, b_kind, b_lead, 0, beta, c, c_kind, c_lead, 0, 1);
}

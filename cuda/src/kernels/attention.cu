// Attention over sentences that lie end to end, with no padding and no stored scores.
//
// LANES threads own one head of one row, and walk along the rows that it meets. A sentence has few
// patches, so this needs no tensor cores. Neighbouring rows mostly meet the same rows, which the
// cache then serves once. A row of `memory` holds every head's key, and then every head's value.

#define SCALE (1 / sqrtf(PACK * LANES))

struct Walk {
    // Threads past the end repeat the last row's work, since a warp must stay together.
    bool is_real;
    unsigned row, head;
    // A row of queries has `width` packs, and this thread's is at `column`.
    Count width, column;
    // It meets `count` rows from `first` on. The warp takes `steps` steps.
    unsigned first, count, steps;

    __device__ Walk(Count threads, const unsigned* ranges, Count heads) {
        is_real = this_thread() < threads;
        unsigned rows = threads / LANES / heads, owner = (is_real ? this_thread() : threads - 1) / LANES;
        row = owner % rows, head = owner / rows;
        width = heads * LANES, column = head * LANES + threadIdx.x % LANES;
        first = ranges[2 * row], count = ranges[2 * row + 1] - first;
        steps = largest_in_warp(count);
    }

    __device__ unsigned met(unsigned step) const { return step < count ? first + step : first; }
};

INLINE float share_kept(float rate, Count seed, unsigned query_head, unsigned key) {
    return rate > 0 ? kept(rate, seed + key * 0x632BE5ABu, query_head) : 1;
}

// `ranges` holds each query's keys, as places in `key_rows` unless that is null. `log_totals` gets
// the logarithm of each softmax's denominator, [queries, heads].
KERNEL attend(Count threads, Pack* output, float* log_totals, const Pack* queries, const Pack* memory,
              const unsigned* ranges, const unsigned* key_rows, Count heads, float rate, Count seed) {
    Walk walk(threads, ranges, heads);
    Count own = walk.row * walk.width + walk.column, query_head = walk.row * heads + walk.head;
    Floats query = load(queries + own), sum = {};
    float largest = -3e38f, total = 0;
    for (unsigned step = 0; step < walk.steps; step++) {
        unsigned key = key_rows ? key_rows[walk.met(step)] : walk.met(step);
        const Pack* found = memory + 2 * walk.width * key + walk.column;
        Floats value = load(found + walk.width);
        float score = SCALE * sum_over(LANES, dot(query, load(found)));
        if (step >= walk.count) score = -3e38f;
        float now = fmaxf(largest, score), fade = __expf(largest - now), share = __expf(score - now);
        largest = now, total = total * fade + share;
        share *= share_kept(rate, seed, query_head, key);
        EACH(i) sum.at[i] = sum.at[i] * fade + share * value.at[i];
    }
    if (!walk.is_real) return;
    float inverse = 1 / total;
    EACH(i) sum.at[i] *= inverse;
    store(output + own, sum);
    if (threadIdx.x % LANES == 0) log_totals[query_head] = largest + logf(total);
}

// A score's gradient is its share × (gradient·value − gradient·output). The last term is left in
// `means` for the next kernel.
KERNEL queries_gradient(Count threads, Pack* of_queries, float* means, const Pack* gradient,
                        const Pack* output, const float* log_totals, const Pack* queries,
                        const Pack* memory, const unsigned* ranges, Count heads, float rate, Count seed) {
    Walk walk(threads, ranges, heads);
    Count own = walk.row * walk.width + walk.column, query_head = walk.row * heads + walk.head;
    Floats query = load(queries + own), slopes = load(gradient + own), sum = {};
    float mean = sum_over(LANES, dot(slopes, load(output + own))), log_total = log_totals[query_head];
    for (unsigned step = 0; step < walk.steps; step++) {
        const Pack* found = memory + 2 * walk.width * walk.met(step) + walk.column;
        Floats key = load(found);
        float share = __expf(SCALE * sum_over(LANES, dot(query, key)) - log_total);
        float pull = sum_over(LANES, dot(slopes, load(found + walk.width)));
        pull *= share_kept(rate, seed, query_head, walk.met(step));
        float of_score = step < walk.count ? SCALE * share * (pull - mean) : 0;
        EACH(i) sum.at[i] += of_score * key.at[i];
    }
    if (!walk.is_real) return;
    store(of_queries + own, sum);
    if (threadIdx.x % LANES == 0) means[query_head] = mean;
}

// Here a thread owns a key and its value, and `ranges` holds the queries that read them.
KERNEL memory_gradient(Count threads, Pack* of_memory, const float* means, const Pack* gradient,
                       const float* log_totals, const Pack* queries, const Pack* memory,
                       const unsigned* ranges, Count heads, float rate, Count seed) {
    Walk walk(threads, ranges, heads);
    Count own = 2 * walk.width * walk.row + walk.column;
    Floats key = load(memory + own), value = load(memory + own + walk.width), of_key = {}, of_value = {};
    for (unsigned step = 0; step < walk.steps; step++) {
        Count place = walk.met(step) * walk.width + walk.column, query_head = walk.met(step) * heads + walk.head;
        Floats query = load(queries + place), slopes = load(gradient + place);
        float share = __expf(SCALE * sum_over(LANES, dot(query, key)) - log_totals[query_head]);
        if (step >= walk.count) share = 0;
        float keep = share_kept(rate, seed, query_head, walk.row);
        float of_score = SCALE * share * (keep * sum_over(LANES, dot(slopes, value)) - means[query_head]);
        EACH(i) of_key.at[i] += of_score * query.at[i];
        EACH(i) of_value.at[i] += share * keep * slopes.at[i];
    }
    if (!walk.is_real) return;
    store(of_memory + own, of_key);
    store(of_memory + own + walk.width, of_value);
}

// The model's operations, less products and attention. Widths are counted in packs.

// ---- A thread for each pack ----

#define OWN_PACK(at) Count at = this_thread(); if (at >= threads) return

KERNEL narrow(Count threads, Pack* output, const float* input) {
    OWN_PACK(at);
    Floats values;
    EACH(i) values.at[i] = input[at * PACK + i];
    store(output + at, values);
}

KERNEL ones(Count threads, Pack* output) {
    OWN_PACK(at);
    Floats values;
    EACH(i) values.at[i] = 1;
    store(output + at, values);
}

// scale × dropout(input) + term, where `term` may be null.
KERNEL mix(Count threads, Pack* output, const Pack* input, float scale, float rate, Count seed,
           const Pack* term) {
    OWN_PACK(at);
    Floats values = load(input + at), terms = {};
    if (term) terms = load(term + at);
    if (rate > 0) EACH(i) values.at[i] *= kept(rate, seed, at * PACK + i);
    EACH(i) values.at[i] = scale * values.at[i] + terms.at[i];
    store(output + at, values);
}

// input × gain + bias. Those two repeat every `width`, and either may be null.
KERNEL affine(Count threads, Pack* output, const Pack* input, const Pack* gain, const Pack* bias,
              Count width) {
    OWN_PACK(at);
    Floats values = load(input + at);
    if (gain) {
        Floats gains = load(gain + at % width);
        EACH(i) values.at[i] *= gains.at[i];
    }
    if (bias) {
        Floats biases = load(bias + at % width);
        EACH(i) values.at[i] += biases.at[i];
    }
    store(output + at, values);
}

// With `values` as `signs` this is ReLU, and with ReLU's output as `signs` it is its gradient.
KERNEL keep_where_positive(Count threads, Pack* values, const Pack* signs) {
    OWN_PACK(at);
    Floats own = load(values + at), sign = load(signs + at);
    EACH(i) own.at[i] = sign.at[i] <= 0 ? 0 : own.at[i];
    store(values + at, own);
}

INLINE float normal_below(float x) { return 0.5f + 0.5f * erff(x * 0.70710678f); }

KERNEL gelu(Count threads, Pack* output, const Pack* input) {
    OWN_PACK(at);
    Floats values = load(input + at);
    EACH(i) values.at[i] *= normal_below(values.at[i]);
    store(output + at, values);
}

KERNEL gelu_gradient(Count threads, Pack* gradient, const Pack* input) {
    OWN_PACK(at);
    Floats slopes = load(gradient + at), values = load(input + at);
    EACH(i) {
        float x = values.at[i];
        slopes.at[i] *= normal_below(x) + x * 0.39894228f * expf(-0.5f * x * x);
    }
    store(gradient + at, slopes);
}

KERNEL pick_rows(Count threads, Pack* picked, const Pack* all, const unsigned* rows, Count width) {
    OWN_PACK(at);
    picked[at] = all[rows[at / width] * width + at % width];
}

// The reverse. No row may be named twice.
KERNEL place_rows(Count threads, const Pack* picked, Pack* all, const unsigned* rows, Count width) {
    OWN_PACK(at);
    all[rows[at / width] * width + at % width] = picked[at];
}

// Cuts each row short, or pads it with zeros.
KERNEL resize_rows(Count threads, Pack* output, Count width, const Pack* input, Count input_width) {
    OWN_PACK(at);
    Pack pack = {};
    if (at % width < input_width) pack = input[at / width * input_width + at % width];
    output[at] = pack;
}

// ---- A thread for each value, since a column's values are not neighbours ----

// `table` is [length, width], and `picked` is [columns, length].
KERNEL pick_columns(Count threads, Stored* picked, const Stored* table, const unsigned* columns,
                    Count length, Count width) {
    OWN_PACK(at);
    picked[at] = table[at % length * width + columns[at / length]];
}

// `picks` are (column, row of `gradient`), sorted. The thread of a column's first pick adds them all.
KERNEL add_to_columns(Count threads, float* table, const Stored* gradient, const unsigned* picks,
                      Count length, Count width) {
    OWN_PACK(at);
    Count first = at / length, place = at % length, column = picks[2 * first];
    if (first > 0 && picks[2 * first - 2] == column) return;
    float sum = 0;
    for (Count pick = first; pick < threads / length && picks[2 * pick] == column; pick++)
        sum += widened(gradient[picks[2 * pick + 1] * length + place]);
    table[place * width + column] += sum;
}

// ---- A warp for each row ----

#define OWN_ROW(row) Count row = this_thread() / WARP; if (this_thread() >= threads) return
#define ALONG(row, at) for (Count at = row * width + threadIdx.x % WARP; at < (row + 1) * width; at += WARP)

// A row is normed by taking away `mean` and multiplying by `scale`.
struct Spread {
    float mean, scale;
};

INLINE Spread spread_of(const Pack* input, Count row, Count width, Count centred, float epsilon) {
    float mean = 0, squares = 0, length = width * PACK;
    if (centred) {
        ALONG(row, at) {
            Floats values = load(input + at);
            EACH(i) mean += values.at[i];
        }
        mean = sum_over(WARP, mean) / length;
    }
    ALONG(row, at) {
        Floats values = load(input + at);
        EACH(i) squares += (values.at[i] - mean) * (values.at[i] - mean);
    }
    return {mean, 1 / sqrtf(sum_over(WARP, squares) / length + epsilon)};
}

INLINE Floats normed(const Pack* place, Spread spread) {
    Floats values = load(place);
    EACH(i) values.at[i] = (values.at[i] - spread.mean) * spread.scale;
    return values;
}

KERNEL norm_rows(Count threads, Pack* output, const Pack* input, Count width, Count centred,
                 float epsilon) {
    OWN_ROW(row);
    Spread spread = spread_of(input, row, width, centred, epsilon);
    ALONG(row, at) store(output + at, normed(input + at, spread));
}

// With n the normed row and s its scale, g becomes s·(g − mean(g) − n·mean(g·n)) + term. The plain
// mean is there only if the row was centred, and `term` may be null.
KERNEL norm_gradient(Count threads, Pack* gradient, const Pack* term, const Pack* input, Count width,
                     Count centred, float epsilon) {
    OWN_ROW(row);
    Spread spread = spread_of(input, row, width, centred, epsilon);
    float mean = 0, along = 0, length = width * PACK;
    ALONG(row, at) {
        Floats slopes = load(gradient + at);
        along += dot(slopes, normed(input + at, spread));
        EACH(i) mean += slopes.at[i];
    }
    along = sum_over(WARP, along) / length;
    mean = centred ? sum_over(WARP, mean) / length : 0;
    ALONG(row, at) {
        Floats slopes = load(gradient + at), values = normed(input + at, spread), terms = {};
        if (term) terms = load(term + at);
        EACH(i) slopes.at[i] = spread.scale * (slopes.at[i] - mean - values.at[i] * along) + terms.at[i];
        store(gradient + at, slopes);
    }
}

// `nats` is each row's plain loss, and `gradient` is that of the smoothed loss times `weight`.
KERNEL cross_entropy(Count threads, Pack* gradient, float* nats, const Pack* logits,
                     const unsigned* answers, Count width, float smoothing, float weight) {
    OWN_ROW(row);
    float largest = -3e38f, total = 0, floor = smoothing / (width * PACK);
    ALONG(row, at) {
        Floats values = load(logits + at);
        EACH(i) largest = fmaxf(largest, values.at[i]);
    }
    largest = largest_in_warp(largest);
    ALONG(row, at) {
        Floats values = load(logits + at);
        EACH(i) total += __expf(values.at[i] - largest);
    }
    float log_total = logf(sum_over(WARP, total)) + largest;
    Count answer = row * width * PACK + answers[row];
    ALONG(row, at) {
        Floats values = load(logits + at);
        EACH(i) {
            bool is_right = at * PACK + i == answer;
            if (is_right) nats[row] = log_total - values.at[i];
            values.at[i] = weight * (__expf(values.at[i] - log_total) - floor - is_right * (1 - smoothing));
        }
        store(gradient + at, values);
    }
}

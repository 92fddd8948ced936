// The optimiser's arithmetic, in f32.

// Each value of `second` serves `repeats` values of `first`. If it is null, it counts as ones.
KERNEL combine(Count threads, float* output, Count operation, const float* first, float first_scale,
               const float* second, float second_scale, Count repeats) {
    Count at = this_thread();
    if (at >= threads) return;
    float a = first_scale * first[at];
    float b = second ? second_scale * second[repeats == 1 ? at : at / repeats] : second_scale;
    switch (operation) {
        case 0: output[at] = a + b; break;
        case 1: output[at] = a * b; break;
        case 2: output[at] = a / b; break;
        case 3: output[at] = fmaxf(a, b); break;
        case 4: output[at] = sqrtf(a); break;
    }
}

KERNEL identity(Count threads, float* output, Count size) {
    Count at = this_thread();
    if (at < threads) output[at] = at % size == at / size % size;
}

// A warp for each row.
KERNEL row_sums(Count threads, float* sums, const float* rows, Count width) {
    Count row = this_thread() / WARP, lane = this_thread() % WARP;
    if (this_thread() >= threads) return;
    float sum = 0;
    for (Count column = lane; column < width; column += WARP) sum += rows[row * width + column];
    sum = sum_over(WARP, sum);
    if (lane == 0) sums[row] = sum;
}

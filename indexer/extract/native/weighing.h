/* Adds rows of a matrix, each times its factor, to `sums`. This is most of the model's work.
   Left to itself, the compiler adds the numbers one by one. `width` is 32 or a multiple of 64. */

#include <string.h>

#define ADD_ROWS(vectors, lanes) { \
    vector totals[vectors], weights; \
    memcpy(totals, sums + column, sizeof totals); \
    for (int i = 0; i < count; i++) { \
        const float *row = matrix + rows[i] * width + column; \
        _Pragma("GCC unroll 8") for (int v = 0; v < vectors; v++) { \
            memcpy(&weights, row + v * lanes, sizeof weights); \
            totals[v] += factors[i] * weights; \
        } \
    } \
    memcpy(sums + column, totals, sizeof totals); \
}

/* Eight vectors stay in registers. */
#define WEIGHING(name, lanes) static void name( \
    float *sums, int width, const float *matrix, const int *rows, const float *factors, int count \
) { \
    typedef float vector __attribute__((vector_size(4 * lanes))); \
    for (int column = 0; column < width; column += 8 * lanes) \
        if (width < 8 * lanes) ADD_ROWS(4, lanes) else ADD_ROWS(8, lanes) \
}

WEIGHING(weigh_anywhere, 4)

#ifdef __x86_64__
__attribute__((target("avx2,fma"))) WEIGHING(weigh_with_avx2, 8)
#define HAS_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#define weigh_rows (HAS_AVX2 ? weigh_with_avx2 : weigh_anywhere)
#else
#define weigh_rows weigh_anywhere
#endif

/* Adds the product of `inputs` and `matrix` to `sums`, which is most of the model's work. Both have
   BATCH rows, so that a weight is fetched once for all of them. `width` is a multiple of 16. */

/* Twelve vectors of sums stay in registers. */
#define BATCH 6
#define FOR_BATCH _Pragma("GCC unroll 6") for (int b = 0; b < BATCH; b++)

#define WEIGHING(name, lanes) \
    static void name( \
        float *sums, long width, const float *inputs, long count, const float *matrix \
    ) { \
        typedef float vector __attribute__((vector_size(4 * lanes), aligned(4), may_alias)); \
        for (int column = 0; column < width; column += 2 * lanes) { \
            vector left[BATCH] = {0}, right[BATCH] = {0}; \
            for (long i = 0; i < count; i++) { \
                const vector *weights = (const vector *) (matrix + i * width + column); \
                FOR_BATCH { \
                    left[b] += inputs[b * count + i] * weights[0]; \
                    right[b] += inputs[b * count + i] * weights[1]; \
                } \
            } \
            FOR_BATCH { \
                vector *own = (vector *) (sums + b * width + column); \
                own[0] += left[b], own[1] += right[b]; \
            } \
        } \
    }

WEIGHING(weigh_anywhere, 4)

#ifdef __x86_64__
__attribute__((target("avx2,fma"))) WEIGHING(weigh_with_avx2, 8)
#define HAS_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#define add_product (HAS_AVX2 ? weigh_with_avx2 : weigh_anywhere)
#else
#define add_product weigh_anywhere
#endif

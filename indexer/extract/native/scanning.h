/* Looks at many bytes at once. A loop over the few bytes of a name would be quick too, but the
   processor guesses its end wrongly. Nothing here reads at or past `end`. */

#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "The first byte must be a number's lowest."
#endif

typedef const unsigned char *Place;
typedef unsigned char Lanes __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t Halves __attribute__((vector_size(16)));

#ifdef __SSE2__
#include <emmintrin.h>
#define bits_of(lanes) ((uint64_t) _mm_movemask_epi8((__m128i) (lanes)))
#else
#define half_bits(half) (((half) & 0x8040201008040201) * 0x0101010101010101 >> 56)
#define bits_of(lanes) (half_bits(((Halves) (lanes))[0]) | half_bits(((Halves) (lanes))[1]) << 8)
#endif

/* The body of a function that gives the first byte `c` that passes the test, or `end`. */
#define FIRST(vectors, test) \
    for (; end - at >= 16 * vectors; at += 16 * vectors) { \
        uint64_t bits = 0; \
        for (int i = 0; i < vectors; i++) { \
            Lanes c = ((const Lanes *) at)[i]; \
            bits |= bits_of(test) << 16 * i; \
        } \
        if (bits) return at + __builtin_ctzll(bits); \
    } \
    for (; at < end; at++) { \
        unsigned char c = *at; \
        if (test) break; \
    } \
    return at

static inline Place find(Place at, Place end, unsigned char wanted) {
    FIRST(4, c == wanted);
}

static inline Place find_either(Place at, Place end, unsigned char one, unsigned char other) {
    FIRST(4, (c == one) | (c == other));
}

/* Any byte that could end a name. Control characters are among them. */
static inline Place find_delimiter(Place at, Place end) {
    FIRST(1, (c <= ' ') | (c == '/') | (c == '=') | (c == '>'));
}

static inline Place past_blanks(Place at, Place end) {
    FIRST(2, (c != ' ') & (c != '\n') & (c != '\t') & (c != '\r'));
}

static inline Place past_small_letters(Place at, Place end) {
    FIRST(1, (c < 'a') | (c > 'z'));
}

/* The next `</` or `<!`. Scripts are full of other `<`. */
static inline Place find_end_tag_or_comment(Place at, Place end) {
    for (; end - at > 64; at += 64) {
        uint64_t bits = 0;
        for (int i = 0; i < 4; i++) {
            bits |= bits_of(((const Lanes *) at)[i] == '<') << 16 * i;
        }
        for (; bits; bits &= bits - 1) {
            Place found = at + __builtin_ctzll(bits);
            if (found[1] == '/' || found[1] == '!') return found;
        }
    }
    for (; end - at > 1; at++) {
        if (at[0] == '<' && (at[1] == '/' || at[1] == '!')) return at;
    }
    return end;
}

/* Odd, and different in each process. A page that knew it could fill one slot of a table, or give
   a long name the hash of a short one, and so make the slimmer write outside its memory. */
static uint64_t SCATTER;

/* A hash of the bytes from `at` to `stop`. */
static inline uint64_t key_within(Place at, Place stop, Place end, int in_any_case) {
    const Lanes places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    uint64_t key = (stop - at + 1) * SCATTER;
    for (;; at += 16) {
        unsigned char count = stop - at < 16 ? stop - at : 16;
        Lanes c = {0};
        if (end - at >= 16) {
            c = *(const Lanes *) at & (Lanes) (places < count);
        } else if (count) {
            unsigned char padded[16] = {0};
            c = *(const Lanes *) memcpy(padded, at, count);
        }
        if (in_any_case) c |= (Lanes) ((c >= 'A') & (c <= 'Z')) & 32;
        key = (key ^ ((Halves) c)[0]) * 0x9E3779B97F4A7C15;
        key = (key ^ key >> 32 ^ ((Halves) c)[1]) * 0x9E3779B97F4A7C15;
        key ^= key >> 32;
        if (stop - at <= 16) return key;
    }
}

/* Copies up to `stop`, and gives the end of the copy. It may write 32 bytes beyond that. */
static inline unsigned char *put(unsigned char *out, Place at, Place stop, Place end) {
    if (stop - at <= 32 && end - at >= 32) {
        memcpy(out, at, 32);
    } else {
        memcpy(out, at, stop - at);
    }
    return out + (stop - at);
}

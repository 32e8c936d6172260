# The twin of `main_content.main_blocks`, with `survey`, `features` and `Model.log_odds`. Their
# many small NumPy calls cost more than their arithmetic.

cdef enum:
    BLOCKS, SIZE, LINKS, PROSE, OPEN_SIZE, OPEN_PROSE, GAIN, AMOUNTS
cdef enum:
    LENGTH_COUNT = 0, LINKED_COUNT = 1, WIDE_COUNT = 4, COUNTS = 9
cdef enum:
    PROFILE = 5, WINDOWS = 7, OWN_FEATURES = 18, MOST_FEATURES = 128, UNITS = 16

cdef double LABEL_SIZE = survey.LABEL_SIZE, LABEL_COST = survey.LABEL_COST
cdef double OTHER_TEXT_WEIGHT = survey.OTHER_TEXT_WEIGHT, WRAPPER_SHARE = survey.WRAPPER_SHARE
cdef double LITTLE_PROSE = survey.LITTLE_PROSE, LEAST_OPEN_SHARE = survey.LEAST_OPEN_SHARE
cdef double LEAST_PROSE_SHARE = survey.LEAST_PROSE_SHARE, GROWTH = survey.GROWTH
cdef double MOST_LINK_SHARE = survey.MOST_LINK_SHARE, MARK_FADING = features.MARK_FADING
cdef double LOG_ODDS = main_content.LOG_ODDS, PROSE_LOG_ODDS = main_content.PROSE_LOG_ODDS
cdef double SMALL_PAGE = main_content.SMALL_PAGE, LEAST_CORE_SHARE = main_content.LEAST_CORE_SHARE
cdef double LITTLE_TEXT = main_content.LITTLE_TEXT, LIST_SHARE = main_content.LIST_SHARE
cdef int FURNITURE_MARKS = marks.FURNITURE_MARKS
cdef int SURE_FURNITURE = sum([1 << mark for mark in survey.SURE_FURNITURE])
cdef int FEATURES = PROFILE * (WINDOWS + ANCESTORS) + LINEAGE - ANCESTORS + OWN_FEATURES
cdef int CODE, HEADLINE, SUBHEADING, ITEM, CELL
CODE, HEADLINE, SUBHEADING, ITEM, CELL = map(
    marks.MARKS.index, "code headline heading item cell".split()
)
cdef int window_starts[WINDOWS]
cdef int window_ends[WINDOWS]
cdef int count_caps[4]
window_starts[:], window_ends[:] = features.WINDOWS[:, :, 0].tolist()
count_caps[:] = features.COUNT_CAPS[:, 0].tolist()


cdef extern from *:
    """
    /* Left to itself, the compiler adds these one by one. Four of four make UNITS. */
    typedef float four __attribute__((vector_size(16), aligned(4), may_alias));

    static void weigh_features(
        float *units, const float *biases, const float *row, const float *weights, int features
    ) {
        const four *from = (const four *) biases;
        four a = from[0], b = from[1], c = from[2], d = from[3], *to = (four *) units;
        for (from = (const four *) weights; features--; from += 4, row++)
            a += *row * from[0], b += *row * from[1], c += *row * from[2], d += *row * from[3];
        to[0] = a, to[1] = b, to[2] = c, to[3] = d;
    }
    """
    void weigh_features(float *, const float *, const float *, const float *, int) noexcept


cdef struct Block:
    double before[AMOUNTS]
    double size, links, prose, weight_before
    const int *counts
    const int *lineage
    int owner
    bint is_open, by_rules, kept


cdef struct Region:
    float profile[PROFILE]
    float strength


cdef inline void put_profile(
    float *out, Py_ssize_t step, const Block *first, const Block *end, float open_prose
) noexcept:
    cdef float amounts[AMOUNTS]
    cdef int amount
    for amount in range(GAIN):
        amounts[amount] = end.before[amount] - first.before[amount]
    cdef float size = amounts[SIZE] + 1
    out[0], out[step] = amounts[LINKS] / size, amounts[OPEN_SIZE] / size
    out[2 * step], out[3 * step] = amounts[PROSE] / size, logf(size / (amounts[BLOCKS] + 1))
    out[4 * step] = sqrtf(amounts[OPEN_PROSE] / open_prose)


cdef inline bint has_mark(const Block *block, int mark) noexcept:
    return block.lineage[ANCESTORS + mark] > 0


@cython.final
cdef class Page:
    cdef Block *blocks  # And one more, whose sums are the page's.
    cdef Region *regions
    cdef const int *spans
    cdef const double *whole
    cdef Py_ssize_t count, region_count, core_start, core_end

    def __cinit__(self, laid_out):
        cdef const int *counts = (<array.array?> laid_out.counts).data.as_ints
        cdef const int *owners = (<array.array?> laid_out.owners).data.as_ints
        cdef const int *lineages = (<array.array?> laid_out.lineages).data.as_ints
        cdef Block *block
        cdef Py_ssize_t i
        self.spans = (<array.array?> laid_out.spans).data.as_ints
        self.count, self.region_count = len(laid_out.owners), len(laid_out.spans) // 2
        self.blocks = <Block *> calloc(self.count + 1, sizeof(Block))
        self.regions = <Region *> calloc(self.region_count, sizeof(Region))
        if not (self.blocks and self.regions):
            raise MemoryError
        self.whole = self.blocks[self.count].before
        for i in range(self.count):
            block = self.blocks + i
            block.counts, block.owner = counts + i * COUNTS, owners[i]
            block.lineage = lineages + <Py_ssize_t> block.owner * LINEAGE
            block.size = block.counts[LENGTH_COUNT] + 2.0 * block.counts[WIDE_COUNT]
            block.links = rint(block.size * block.counts[LINKED_COUNT] / block.counts[LENGTH_COUNT])
            block.prose = max(block.size - 2 * block.links - LABEL_SIZE, 0)
            block[1].weight_before = (
                block.weight_before + block.prose + OTHER_TEXT_WEIGHT * block.size
            )

    def __dealloc__(self):
        free(self.blocks)
        free(self.regions)

    cdef inline Block *first_of(self, Py_ssize_t region) noexcept:
        return self.blocks + self.spans[2 * region]

    cdef inline Block *end_of(self, Py_ssize_t region) noexcept:
        return self.blocks + self.spans[2 * region + 1]

    cdef inline double held(self, Py_ssize_t region, int amount) noexcept:
        return self.end_of(region).before[amount] - self.first_of(region).before[amount]

    cdef double open_outside(self, int kinds) noexcept:
        """Gives the weight of the blocks that are outside furniture of these kinds."""
        cdef double total = 0, limit = self.blocks[self.count].weight_before * WRAPPER_SHARE
        cdef Py_ssize_t i, mark, region
        cdef Block *block
        for i in range(self.count):
            block = self.blocks + i
            block.is_open = True
            for mark in range(FURNITURE_MARKS):
                region = block.lineage[ANCESTORS + mark]
                if region and kinds >> mark & 1:
                    block.is_open &= (
                        self.end_of(region).weight_before - self.first_of(region).weight_before
                        > limit
                    )
            total += (block[1].weight_before - block.weight_before) * block.is_open
        return total

    cdef void measure(self) noexcept:
        cdef double own[AMOUNTS]
        cdef Py_ssize_t i, amount
        cdef Block *block
        cdef double total = self.blocks[self.count].weight_before
        if self.open_outside(-1) < min(LITTLE_PROSE, total * LEAST_OPEN_SHARE):
            self.open_outside(SURE_FURNITURE)
        for i in range(self.count):
            block = self.blocks + i
            own[BLOCKS], own[SIZE], own[LINKS], own[PROSE] = 1, block.size, block.links, block.prose
            own[OPEN_SIZE], own[OPEN_PROSE] = block.size, block.prose
            own[GAIN] = block.prose or -LABEL_COST - block.links
            for amount in range(AMOUNTS):
                block[1].before[amount] = block.before[amount] + own[amount] * (
                    amount < OPEN_SIZE or block.is_open
                )
        self.find_core()
        for i in range(self.core_start, self.core_end):
            block = self.blocks + i
            block.by_rules = block.is_open and block.links < MOST_LINK_SHARE * block.size
        for i in range(self.region_count):
            put_profile(
                self.regions[i].profile, 1, self.first_of(i), self.end_of(i),
                self.whole[OPEN_PROSE] + 1,
            )
            if i:
                self.regions[i].strength = (
                    1 - self.held(i, PROSE) * (MARK_FADING / (self.whole[PROSE] + 1))
                )

    cdef void find_core(self) noexcept:
        cdef double gain, to_beat = -INFINITY
        cdef Py_ssize_t region
        self.core_start, self.core_end = 0, self.count
        for region in reversed(range(self.region_count)):
            gain = self.held(region, GAIN)
            if (
                self.held(region, OPEN_PROSE) > self.whole[OPEN_PROSE] * LEAST_PROSE_SHARE
                and self.held(region, BLOCKS) > 1 and gain > to_beat
            ):
                self.core_start, self.core_end = self.spans[2 * region], self.spans[2 * region + 1]
                to_beat = max(gain, gain * GROWTH)

    cdef void put_features(self, Py_ssize_t i, float *out) noexcept:
        cdef const Block *block = self.blocks + i
        cdef Py_ssize_t at, row, first, end
        cdef bint in_core = self.core_start <= i < self.core_end
        for at in range(WINDOWS):
            first = min(max(i + window_starts[at], 0), self.count)
            end = min(max(i + window_ends[at], 0), self.count)
            put_profile(
                out + at, WINDOWS, self.blocks + first, self.blocks + end,
                self.whole[OPEN_PROSE] + 1,
            )
        out += PROFILE * WINDOWS
        for at in range(ANCESTORS):
            for row in range(PROFILE):
                out[row * ANCESTORS + at] = self.regions[block.lineage[at]].profile[row]
        out += PROFILE * ANCESTORS
        for at in range(ANCESTORS, LINEAGE):
            out[at - ANCESTORS] = self.regions[block.lineage[at]].strength
        out += LINEAGE - ANCESTORS
        for at in range(6):
            out[at] = <double> block.counts[1 + at] / block.counts[LENGTH_COUNT]
        for at in range(4):
            out[6 + at] = min(block.counts[COUNTS - 4 + at], count_caps[at])
        out[10] = block.before[BLOCKS] / (self.whole[BLOCKS] + 1)
        out[11] = block.before[PROSE] / (self.whole[PROSE] + 1)
        out[12] = block.before[OPEN_PROSE] / (self.whole[OPEN_PROSE] + 1)
        out[13], out[14], out[15] = block.is_open, in_core, block.is_open and in_core
        out[16], out[17] = i < self.core_start, self.held(block.owner, BLOCKS) > 1

    cdef int keep_by_model(self, const float[::1] network) except -1:
        if network.shape[0] != (FEATURES + 2) * UNITS + 1 or FEATURES > MOST_FEATURES:
            raise ValueError("the model does not fit the compiled module")
        cdef const float *biases = &network[FEATURES * UNITS]
        cdef float row[MOST_FEATURES]
        cdef float units[UNITS]
        cdef float log_odds
        cdef Py_ssize_t i, unit
        cdef Block *block
        for i in range(self.count):
            self.put_features(i, row)
            weigh_features(units, biases, row, &network[0], FEATURES)
            log_odds = biases[2 * UNITS]
            for unit in range(UNITS):
                log_odds += max(units[unit], 0) * biases[UNITS + unit]
            block = self.blocks + i
            block.kept = log_odds > (PROSE_LOG_ODDS if block.by_rules and block.prose else LOG_ODDS)
        return 0

    cdef void keep_by_rules(self) noexcept:
        cdef double chosen = 0, open_chosen = 0, ruled = 0
        cdef Py_ssize_t i, first = -1, last = -1
        cdef Block *block
        for i in range(self.count):
            block = self.blocks + i
            chosen += block.size * block.kept
            open_chosen += block.size * block.kept * block.is_open
            ruled += block.size * block.by_rules
        for i in range(self.count):
            block = self.blocks + i
            if self.whole[SIZE] < SMALL_PAGE:
                block.kept |= block.by_rules or has_mark(block, HEADLINE)
                block.kept &= block.is_open
            elif 2 * open_chosen < chosen < self.whole[OPEN_SIZE]:
                block.kept = (block.kept or block.by_rules) and block.is_open
            elif chosen < max(SMALL_PAGE, LEAST_CORE_SHARE * ruled):
                block.kept |= block.by_rules
            block.kept |= block.by_rules and has_mark(block, CODE)
        for i in range(self.count):
            block = self.blocks + i
            if block[1].kept and block.is_open and not block.links:
                block.kept |= has_mark(block, SUBHEADING)
            if block.kept:
                first, last = i if first < 0 else first, i
        if first < 0:
            self.keep_open(0)
            return
        for i in range(first, last):
            block = self.blocks + i
            block.kept |= block.by_rules and (has_mark(block, ITEM) or has_mark(block, CELL))
        self.keep_link_list(first)

    cdef void keep_link_list(self, Py_ssize_t first) noexcept:
        cdef double size = 0, links = 0, later_links = 0
        cdef Py_ssize_t i
        for i in range(self.count):
            if self.blocks[i].kept:
                size += self.blocks[i].size
            elif self.blocks[i].is_open:
                links += self.blocks[i].links
                later_links += self.blocks[i].links * (i >= first)
        if size < LITTLE_TEXT and links > size:
            self.keep_open(0)
        elif size < SMALL_PAGE and later_links > LIST_SHARE * self.whole[SIZE]:
            self.keep_open(first)

    cdef void keep_open(self, Py_ssize_t first) noexcept:
        cdef Py_ssize_t i
        for i in range(first, self.count):
            self.blocks[i].kept |= self.blocks[i].is_open


def main_blocks(laid_out, model):
    cdef list blocks = laid_out.blocks, main = [], prose = []
    cdef Page page = Page(laid_out)
    cdef Py_ssize_t i
    page.measure()
    page.keep_by_model(model.flat)
    page.keep_by_rules()
    for i in range(min(page.count, len(blocks))):
        if page.blocks[i].kept:
            main.append(blocks[i])
            if not has_mark(page.blocks + i, CODE):
                prose.append(blocks[i])
    return main, prose

# The twin of `survey.survey` and `bearings.bearings`.

cdef enum:
    BLOCKS, SIZE, LINKS, PROSE, OPEN_SIZE, OPEN_PROSE, GAIN, AMOUNTS
cdef enum:
    ANCESTORS = 4, PROFILE = 5, MOST_MARKS = 64

cdef double LABEL_SIZE = survey.LABEL_SIZE, LABEL_COST = survey.LABEL_COST
cdef double OTHER_TEXT_WEIGHT = survey.OTHER_TEXT_WEIGHT, WRAPPER_SHARE = survey.WRAPPER_SHARE
cdef double LITTLE_PROSE = survey.LITTLE_PROSE, LEAST_OPEN_SHARE = survey.LEAST_OPEN_SHARE
cdef double LEAST_PROSE_SHARE = survey.LEAST_PROSE_SHARE, GROWTH = survey.GROWTH
cdef double MOST_LINK_SHARE = survey.MOST_LINK_SHARE, LEAD_PROSE = bearings.LEAD_PROSE
cdef double H1_BONUS = bearings.H1_BONUS, HEADING_BONUS = bearings.HEADING_BONUS
cdef double OPEN_BONUS = bearings.OPEN_BONUS, LINK_MALUS = bearings.LINK_MALUS
cdef double PROSE_BEFORE_COMMENTS = survey.PROSE_BEFORE_COMMENTS
cdef double LEAST_HEADLINE_SCORE = bearings.LEAST_HEADLINE_SCORE
cdef int LEAST_OF_TITLE = bearings.LEAST_OF_TITLE, TITLE_START = bearings.TITLE_START
cdef int DESCRIPTION_START = bearings.DESCRIPTION_START
cdef uint64_t SURE_FURNITURE = sum([1 << mark for mark in survey.SURE_FURNITURE])
cdef uint64_t HEADLINE_MARK = marks.bits("headline"), HEADING_MARK = marks.bits("heading")
cdef uint64_t COMMENTS_MARK = marks.bits("comments")


cdef struct Region:
    int ancestors[ANCESTORS]
    const int *by_mark  # The innermost region with each of `marks`.
    uint64_t marks, furniture, path
    int depth, with_headline, with_lead
    float profile[PROFILE]
    float strength


cdef struct Block:
    double before[AMOUNTS]
    double size, links, prose, prose_before, weight_before, title_share
    const int *counts
    Region *region
    int owner, original, peer
    bint is_open, by_rules, is_described, kept


cdef struct Slot:
    uint64_t key
    int place  # Counted from one.


cdef inline int first_with(Slot *slots, int bits, uint64_t key, int place) noexcept:
    cdef size_t i = (key * SCATTER) >> (64 - bits)
    while slots[i].place and slots[i].key != key:
        i = (i + 1) & ((<size_t> 1 << bits) - 1)
    if not slots[i].place:
        slots[i] = Slot(key, place + 1)
    return slots[i].place - 1


cdef inline bint is_link(const Block *block) noexcept:
    return block.links >= MOST_LINK_SHARE * block.size


cdef class Survey:
    cdef list texts, memory
    cdef Block *blocks  # And one more, whose sums are the page's.
    cdef Region *regions
    cdef const int *rows
    cdef const uint64_t *inner_marks
    cdef const double *whole
    cdef int count, region_count, core_start, core_end, headline, lead
    cdef bint has_headline

    def __init__(self, laid_out, str title not None, str description not None):
        self.texts, self.memory = laid_out.blocks, [laid_out]
        self.count, self.region_count = len(self.texts), len(laid_out.marks)
        self.rows = (<array.array?> laid_out.regions).data.as_ints
        self.inner_marks = <uint64_t *> (<array.array?> laid_out.inner_marks).data.as_voidptr
        self.blocks = <Block *> self.zeros((self.count + 1) * sizeof(Block))
        self.regions = <Region *> self.zeros(self.region_count * sizeof(Region))
        self.whole = self.blocks[self.count].before
        self.read_blocks(laid_out.counts, laid_out.owners)
        self.read_regions(<uint64_t *> (<array.array?> laid_out.marks).data.as_voidptr)
        self.measure()
        self.find_headline(title, description)
        self.find_likeness()

    cdef void *zeros(self, Py_ssize_t size) except NULL:
        """Memory that lives as long as the survey."""
        cdef bytearray memory = bytearray(size + 1)
        self.memory.append(memory)
        return <char *> memory

    cdef inline Block *first_of(self, Py_ssize_t region) noexcept:
        return self.blocks + self.rows[REGION * region + START]

    cdef inline Block *end_of(self, Py_ssize_t region) noexcept:
        return self.blocks + self.rows[REGION * region + END]

    cdef inline double held(self, Py_ssize_t region, int amount) noexcept:
        return self.end_of(region).before[amount] - self.first_of(region).before[amount]

    cdef void read_blocks(self, array.array counts, array.array owners) noexcept:
        cdef Block *block
        cdef Py_ssize_t i
        for i in range(self.count):
            block = self.blocks + i
            block.counts, block.owner = counts.data.as_ints + i * COUNTS, owners.data.as_ints[i]
            block.region = self.regions + block.owner
            block.size = block.counts[LENGTH_COUNT] + 2.0 * block.counts[WIDE_COUNT]
            block.links = rint(block.size * block.counts[LINKED_COUNT] / block.counts[LENGTH_COUNT])
            block.prose = max(block.size - 2 * block.links - LABEL_SIZE, 0)
            block[1].prose_before = block.prose_before + block.prose
            block[1].weight_before = (
                block.weight_before + block.prose + OTHER_TEXT_WEIGHT * block.size
            )

    cdef int read_regions(self, const uint64_t *own_marks) except -1:
        cdef double limit = self.blocks[self.count].weight_before * WRAPPER_SHARE
        cdef Py_ssize_t i, parent, size, marked = 1
        cdef uint64_t left
        cdef Region *region
        for i in range(self.region_count):
            marked += own_marks[i] != 0
        cdef int *by_mark = <int *> self.zeros(marked * MOST_MARKS * sizeof(int))
        self.regions[0].by_mark = by_mark
        for i in range(1, self.region_count):
            region, parent, left = self.regions + i, self.rows[i * REGION + PARENT], own_marks[i]
            region[0] = self.regions[parent]
            region.depth += 1
            region.path = (region.path + self.rows[i * REGION + KIND]) * 0x9E3779B97F4A7C15ULL
            region.path = (region.path ^ region.path >> 32 ^ left) * 0x9E3779B97F4A7C15ULL
            region.path ^= region.path >> 32
            size = self.end_of(i) - self.first_of(i)
            if size > 1 and size != self.end_of(parent) - self.first_of(parent):
                memmove(region.ancestors + 1, region.ancestors, (ANCESTORS - 1) * sizeof(int))
                region.ancestors[0] = i
            if not left:
                continue
            region.marks |= left
            if self.end_of(i).weight_before - self.first_of(i).weight_before <= limit:
                region.furniture |= left & FURNITURE
            elif self.first_of(i).prose_before > PROSE_BEFORE_COMMENTS:
                region.furniture |= left & COMMENTS_MARK
            by_mark += MOST_MARKS
            region.by_mark = <int *> memcpy(by_mark, region.by_mark, MOST_MARKS * sizeof(int))
            while left:
                by_mark[lowest_bit(left)], left = i, left & (left - 1)
        return 0

    cdef double open_outside(self, uint64_t furniture) noexcept:
        """Gives the weight of the blocks that are outside such furniture."""
        cdef double total = 0
        cdef Py_ssize_t i
        cdef Block *block
        for i in range(self.count):
            block = self.blocks + i
            block.is_open = not block.region.furniture & furniture
            total += (block[1].weight_before - block.weight_before) * block.is_open
        return total

    cdef void measure(self) noexcept:
        cdef double own[AMOUNTS]
        cdef Py_ssize_t i, amount
        cdef Block *block
        cdef double total = self.blocks[self.count].weight_before
        if self.open_outside(FURNITURE) < min(LITTLE_PROSE, total * LEAST_OPEN_SHARE):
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
            block.by_rules = block.is_open and not is_link(block)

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
                self.core_start = self.rows[REGION * region + START]
                self.core_end = self.rows[REGION * region + END]
                to_beat = max(gain, gain * GROWTH)

    cdef int find_headline(self, str title, str description) except -1:
        cdef str text, title_start = title[:TITLE_START]
        cdef str described = description[:DESCRIPTION_START]
        cdef double score, best = LEAST_HEADLINE_SCORE
        cdef bint is_h1, is_titled
        cdef Py_ssize_t i
        cdef Block *block
        for i in range(self.count):
            block, text = self.blocks + i, self.texts[i]
            if LEAST_OF_TITLE <= len(text) <= 2 * len(title):
                if text in title:
                    block.title_share = <double> len(text) / len(title)
                elif len(title) >= TITLE_START and title_start in text:
                    block.title_share = 0.5
            block.is_described = len(described) == DESCRIPTION_START and text.startswith(described)
            is_h1, is_titled = block.region.marks & HEADLINE_MARK != 0, block.title_share > 0
            score = (
                block.title_share + H1_BONUS * is_h1
                + HEADING_BONUS * (is_titled and block.region.marks & HEADING_MARK != 0)
                + OPEN_BONUS * (block.is_open and (is_titled or is_h1))
                - LINK_MALUS * (is_titled and 2 * block.links > block.size)
            )
            if score > best:
                best, self.headline, self.has_headline = score, i, True
        for i in reversed(range(self.core_start, 0 if self.has_headline else self.core_end)):
            self.headline = i if self.blocks[i].is_open else self.headline
        self.lead = self.headline
        for i in range(self.headline, self.count):
            if self.blocks[i].is_open and self.blocks[i].prose > LEAD_PROSE:
                self.lead = i
                break
        for i in range(1, self.region_count):
            region, parent = self.regions + i, self.regions + self.rows[i * REGION + PARENT]
            region.with_headline = i if self.holds(i, self.headline) else parent.with_headline
            region.with_lead = i if self.holds(i, self.lead) else parent.with_lead
        return 0

    cdef inline bint holds(self, Py_ssize_t region, int block) noexcept:
        return self.rows[region * REGION + START] <= block < self.rows[region * REGION + END]

    cdef int find_likeness(self) except -1:
        cdef int i, bits = 2
        while 1 << bits < 2 * self.count:
            bits += 1
        cdef Slot *by_text = <Slot *> self.zeros(sizeof(Slot) << (bits + 1))
        cdef Slot *by_path = by_text + (1 << bits)
        cdef Bytes data, end
        cdef str text
        for i in range(self.count):
            text = self.texts[i]
            data = <Bytes> PyUnicode_DATA(text)
            end = data + len(text) * PyUnicode_KIND(text)
            key = key_within(data, end, end, False) + PyUnicode_KIND(text)
            self.blocks[i].original = first_with(by_text, bits, key, i)
            self.blocks[i].peer = first_with(by_path, bits, self.blocks[i].region.path, i)
        return 0

# The twin of `features.features`.

cdef enum:
    WINDOWS = 7, CAPPED_COUNTS = 5, MEASURES = 118

cdef double MARK_FADING = features.MARK_FADING
cdef int MOST_LEVELS_APART = features.MOST_LEVELS_APART, MARKS = len(marks.MARKS)
# An empty window makes them eight, which fill whole vectors.
cdef int window_starts[WINDOWS + 1]
cdef int window_ends[WINDOWS + 1]
cdef int count_caps[CAPPED_COUNTS]
window_starts[:], window_ends[:] = map(list, zip(*features.WINDOWS, (0, 0)))
count_caps[:] = list(features.COUNT_CAPS)


cdef struct Likes:
    # Of the blocks that have one block for their original, or for their first peer.
    float copies, count, size, links, prose, copied
    int last


cdef inline float growth(float amount) noexcept:
    return sqrtf(sqrtf(amount))


cdef inline void put_profile(float *out, const float *amounts, int step, float weight) noexcept:
    """Both lie in columns of `step` numbers, so that the compiler can take several at once."""
    cdef float size = amounts[SIZE * step] + 1
    cdef float part = 1 / size
    out[0], out[step] = amounts[LINKS * step] * part, amounts[OPEN_SIZE * step] * part
    out[2 * step] = amounts[PROSE * step] * part
    out[3 * step] = growth(size / (amounts[BLOCKS * step] + 1))
    out[4 * step] = sqrtf(amounts[OPEN_PROSE * step] * weight)


cdef class Features(Survey):
    cdef Likes *likes
    cdef float parts[AMOUNTS]  # One over the page's amounts.

    cdef int prepare(self) except -1:
        cdef float amounts[GAIN]
        cdef int i, at
        cdef Block *block
        cdef Likes *peers
        for i in range(GAIN):
            self.parts[i] = 1 / (self.whole[i] + 1)
        for i in range(self.region_count):
            for at in range(GAIN):
                amounts[at] = self.held(i, at)
            put_profile(self.regions[i].profile, amounts, 1, self.parts[OPEN_PROSE])
            self.regions[i].strength = 1 - self.held(i, PROSE) * MARK_FADING * self.parts[PROSE]
        self.likes = <Likes *> self.zeros(self.count * sizeof(Likes))
        for i in range(self.count):
            block = self.blocks + i
            peers = self.likes + block.peer
            self.likes[block.original].copies += 1
            peers.count, peers.size, peers.last = peers.count + 1, peers.size + block.size, i
            peers.links, peers.prose = peers.links + block.links, peers.prose + block.prose
            peers.copied += block.original != i
        return 0

    cdef inline void put_measures(self, int i, float *out) noexcept:
        """All features but the marks."""
        cdef const Block *block = self.blocks + i
        cdef const Block *first
        cdef const Block *end
        cdef float amounts[GAIN][WINDOWS + 1]
        cdef float profiles[PROFILE][WINDOWS + 1]
        cdef int at, row
        for at in range(WINDOWS + 1):
            first = self.blocks + min(max(i + window_starts[at], 0), self.count)
            end = self.blocks + min(max(i + window_ends[at], 0), self.count)
            for row in range(GAIN):
                amounts[row][at] = end.before[row] - first.before[row]
        for at in range(WINDOWS + 1):
            put_profile(&profiles[0][at], &amounts[0][at], WINDOWS + 1, self.parts[OPEN_PROSE])
        for at in range(WINDOWS):
            for row in range(PROFILE):
                out[row] = profiles[row][at]
            out += PROFILE
        for at in range(ANCESTORS):
            memcpy(out, self.regions[block.region.ancestors[at]].profile, PROFILE * sizeof(float))
            out += PROFILE
        self.put_likeness(i, self.put_placed(i, self.put_own(i, out)))

    cdef inline float *put_own(self, int i, float *out) noexcept:
        cdef const Block *block = self.blocks + i
        cdef int at, kind = self.rows[block.owner * REGION + KIND]
        cdef bint in_core = self.core_start <= i < self.core_end
        for at in range(1, ENDED_COUNT):
            out[at - 1] = <float> block.counts[at] / block.counts[LENGTH_COUNT]
        for at in range(CAPPED_COUNTS):
            out[7 + at] = min(block.counts[ENDED_COUNT + at], count_caps[at])
        out[12], out[13] = min(block.counts[STOPS_COUNT], 10), min(block.counts[DIGITS_COUNT], 10)
        out[14] = sqrtf(block.size * self.parts[SIZE])
        out[15], out[16] = kind == H1 + 1, kind == H1 + 2
        out[17], out[18] = kind == ITEM, kind == CELL
        out[19] = self.held(block.owner, BLOCKS) > 1
        out[20], out[21], out[22] = block.is_open, in_core, block.is_open and in_core
        out[23], out[24] = growth(self.whole[PROSE] + 1), growth(self.whole[BLOCKS] + 1)
        out[25] = (self.whole[OPEN_PROSE] + 1) * self.parts[PROSE]
        return out + 26

    cdef inline float *put_placed(self, int i, float *out) noexcept:
        cdef const Block *block = self.blocks + i
        cdef const Block *headline = self.blocks + self.headline
        cdef int around, since = i - self.headline, depth = block.region.depth
        cdef float prose = block.before[PROSE] - headline.before[PROSE]
        out[0], out[1] = i * self.parts[BLOCKS], block.before[PROSE] * self.parts[PROSE]
        out[2], out[3] = block.before[OPEN_PROSE] * self.parts[OPEN_PROSE], i < self.core_start
        out[4], out[5], out[6] = block.title_share, block.is_described, self.has_headline
        out[7], out[8], out[9] = since == 0, since > 0, prose * self.parts[PROSE]
        out[10], out[11] = growth(max(since, 0)), growth(max(-since, 0))
        out[12] = growth(abs(prose))
        out[13] = growth(abs(block.before[LINKS] - headline.before[LINKS]))
        out += 14
        for around in (block.region.with_headline, block.region.with_lead):
            out[0] = self.held(around, PROSE) * self.parts[PROSE]
            out[1] = self.held(around, BLOCKS) * self.parts[BLOCKS]
            out[2] = self.regions[around].profile[0]
            out[3] = sqrtf(depth - self.regions[around].depth)
            out += 4
        since = depth - self.blocks[self.lead].region.depth
        out[0], out[1] = min(max(since, -MOST_LEVELS_APART), MOST_LEVELS_APART), growth(depth)
        return out + 2

    cdef inline void put_likeness(self, int i, float *out) noexcept:
        cdef const Block *block = self.blocks + i
        cdef const Likes *peers = self.likes + block.peer
        cdef float copies = self.likes[block.original].copies
        cdef bint is_copy = block.original != i
        out[0], out[1], out[2] = is_copy, copies > 1 and not is_copy, growth(copies - 1)
        out[3] = min(block.size / 100, 1) if is_copy else 0
        out[4], out[5] = growth(peers.count), growth(peers.size / peers.count)
        out[6], out[7] = peers.links / peers.size, sqrtf(peers.prose * self.parts[PROSE])
        out[8], out[9] = peers.count / (peers.last - block.peer + 1), peers.copied / peers.count
        out[10], out[11] = i == block.peer, i == peers.last
        out[12] = block.peer == self.blocks[self.lead].peer

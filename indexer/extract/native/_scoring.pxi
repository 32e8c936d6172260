# The twin of `Model.log_odds`, whose many small NumPy calls cost more than their arithmetic.

cdef enum:
    FIRST_UNITS = 64, MESSAGE = 8, SECOND_UNITS = 32, OUTPUTS = 48, HEARD_ANCESTORS = 3
    HEARD = (HEARD_ANCESTORS + 6) * MESSAGE

cdef int NEIGHBOURS = network.NEIGHBOURS, LONGEST_FILLING = features.LONGEST_FILLING


cdef extern from "weighing.h":
    enum: BATCH
    void add_product(
        float *sums, long width, const float *inputs, long count, const float *matrix
    ) noexcept


cdef struct Voice:
    float second[SECOND_UNITS]
    float message[MESSAGE]
    float peaks[MESSAGE]
    # Sums of weighted messages, and last of their weights.
    double before[MESSAGE + 1]
    float of_peers[MESSAGE + 1]
    int stand_in


cdef inline float rectified(float unit) noexcept:
    """Without a branch, which would be guessed wrongly half of the time."""
    return <float> 0.5 * (unit + fabsf(unit))


cdef inline float *put_mean(float *out, const Voice *first, const Voice *end) noexcept:
    cdef double part = 1 / (end.before[MESSAGE] - first.before[MESSAGE] + 1)
    cdef int i
    for i in range(MESSAGE):
        out[i] = (end.before[i] - first.before[i]) * part
    return out + MESSAGE


cdef inline void add_row(float *units, const float *row, float factor) noexcept:
    cdef int at
    for at in range(FIRST_UNITS):
        units[at] += factor * row[at]


cdef class Scores(Features):
    cdef Voice *voices  # And one more, as with the blocks.

    cdef int keep_by_model(self, const float[::1] numbers) except -1:
        cdef const float *first = &numbers[0]
        cdef const float *second = first + (MEASURES + 2 * MARKS + 1) * FIRST_UNITS
        cdef const float *heard = second + (FIRST_UNITS + 1) * OUTPUTS
        cdef const float *last = heard + HEARD * SECOND_UNITS
        if last + SECOND_UNITS + 1 != first + numbers.shape[0]:
            raise ValueError("the model does not fit the compiled module")
        self.prepare()
        self.voices = <Voice *> self.zeros((self.count + 1) * sizeof(Voice))
        # The last batch is filled up with block 0.
        cdef int *scored = <int *> self.zeros((self.count + BATCH) * sizeof(int))
        cdef int i, count = 0
        for i in range(self.count):
            if not (i % LONGEST_FILLING and self.is_trivial(i) and self.is_trivial(i - 1)):
                scored[count], count = i, count + 1
            self.voices[i].stand_in = scored[count - 1]
        for i in range((count + BATCH - 1) // BATCH):
            self.read(scored + i * BATCH, first, second)
        for i in range(self.count):
            self.speak(i)
        for i in range((count + BATCH - 1) // BATCH):
            self.decide(scored + i * BATCH, heard, last)
        for i in range(self.count):
            self.blocks[i].kept = self.blocks[self.voices[i].stand_in].kept
        return 0

    cdef inline bint is_trivial(self, int i) noexcept:
        cdef const Block *block = self.blocks + i
        return not (block.is_open or block.prose or block.title_share) and (
            is_link(block) or not self.core_start <= i < self.core_end
        )

    cdef void read(self, const int *batch, const float *first, const float *second) noexcept:
        cdef float measures[BATCH][MEASURES]
        cdef float units[BATCH][FIRST_UNITS]
        cdef float outputs[BATCH][OUTPUTS]
        cdef Voice *voice
        cdef int b, at
        for b in range(BATCH):
            self.put_measures(batch[b], measures[b])
            self.weigh_marks(batch[b], units[b], first + MEASURES * FIRST_UNITS)
            memcpy(outputs[b], second + FIRST_UNITS * OUTPUTS, sizeof(outputs[b]))
        add_product(units[0], FIRST_UNITS, measures[0], MEASURES, first)
        for b in range(BATCH):
            for at in range(FIRST_UNITS):
                units[b][at] = rectified(units[b][at])
        add_product(outputs[0], OUTPUTS, units[0], FIRST_UNITS, second)
        for b in range(BATCH):
            voice = self.voices + batch[b]
            memcpy(voice.second, outputs[b], sizeof(voice.second))
            memcpy(voice.message, outputs[b] + SECOND_UNITS, sizeof(voice.message))
            for at in range(MESSAGE):
                voice.message[at] /= 1 + fabsf(voice.message[at])

    cdef inline void weigh_marks(self, int i, float *out, const float *rows) noexcept:
        """Most marks are absent, and add nothing. The biases come after their rows."""
        cdef const Region *region = self.blocks[i].region
        cdef uint64_t left = region.marks
        cdef float units[FIRST_UNITS]
        cdef int at
        memcpy(units, rows + 2 * MARKS * FIRST_UNITS, sizeof(units))
        while left:
            at, left = lowest_bit(left), left & (left - 1)
            add_row(units, rows + at * FIRST_UNITS, self.regions[region.by_mark[at]].strength)
        left = self.inner_marks[i]
        while left:
            at, left = lowest_bit(left), left & (left - 1)
            add_row(units, rows + (MARKS + at) * FIRST_UNITS, 1)
        memcpy(out, units, sizeof(units))

    cdef inline void speak(self, int i) noexcept:
        cdef Voice *voice = self.voices + i
        cdef const float *message = self.voices[voice.stand_in].message
        cdef float *of_peers = self.voices[self.blocks[i].peer].of_peers
        cdef float weighted[MESSAGE + 1]
        cdef int at
        weighted[MESSAGE] = sqrtf(self.blocks[i].size)
        for at in range(MESSAGE):
            weighted[at] = message[at] * weighted[MESSAGE]
        for at in range(MESSAGE + 1):
            voice[1].before[at] = voice.before[at] + weighted[at]
        for at in range(MESSAGE + 1):
            of_peers[at] += weighted[at]
        for at in range(MESSAGE):
            if i > self.headline:
                voice.peaks[at] = max((voice - 1).peaks[at], message[at])
            else:
                voice.peaks[at] = message[at] if i == self.headline else -1

    cdef void decide(self, const int *batch, const float *heard, const float *last) noexcept:
        cdef float means[BATCH][HEARD]
        cdef float units[BATCH][SECOND_UNITS]
        cdef float log_odds
        cdef int b, at
        for b in range(BATCH):
            self.listen(batch[b], means[b])
            memcpy(units[b], self.voices[batch[b]].second, sizeof(units[b]))
        add_product(units[0], SECOND_UNITS, means[0], HEARD, heard)
        for b in range(BATCH):
            log_odds = last[SECOND_UNITS]
            for at in range(SECOND_UNITS):
                log_odds += rectified(units[b][at]) * last[at]
            self.blocks[batch[b]].kept = log_odds > 0

    cdef inline void listen(self, int i, float *out) noexcept:
        cdef const Voice *voices = self.voices
        cdef const float *of_peers = voices[self.blocks[i].peer].of_peers
        cdef const int *row
        cdef int at
        out = put_mean(out, voices + max(i - NEIGHBOURS, 0), voices + i)
        out = put_mean(out, voices + i + 1, voices + min(i + 1 + NEIGHBOURS, self.count))
        for at in range(HEARD_ANCESTORS):
            row = self.rows + self.blocks[i].region.ancestors[at] * REGION
            out = put_mean(out, voices + row[START], voices + row[END])
        out = put_mean(out, voices, voices + self.count)
        out = put_mean(out, voices + min(i, self.headline), voices + i)
        for at in range(MESSAGE):
            out[at] = of_peers[at] / (of_peers[MESSAGE] + 1)
        memcpy(out + MESSAGE, voices[i].peaks, sizeof(voices[i].peaks))

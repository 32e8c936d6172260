# The twin of `choice.main_blocks` and `Model.log_odds`. Their many small NumPy calls cost more
# than their arithmetic.

cdef enum:
    FIRST_UNITS = 64, MESSAGE = 8, SECOND_UNITS = 32, HEARD_ANCESTORS = 3, HEARD = 9
cdef enum:
    MOST_INPUTS = MEASURES + 2 * MOST_MARKS

cdef int NEIGHBOURS = network.NEIGHBOURS
cdef double SMALL_PAGE = choice.SMALL_PAGE, LITTLE_TEXT = choice.LITTLE_TEXT
cdef double LIST_SHARE = choice.LIST_SHARE, LONG_COPY = choice.LONG_COPY
cdef uint64_t PARTS_OF_TEXT = marks.bits(" ".join(choice.PARTS_OF_TEXT))
cdef uint64_t CODE_MARK = marks.bits("code"), LANDMARK = marks.bits("landmark")
cdef uint64_t FOOTER_MARK = marks.bits("footer"), ITEM_MARK = marks.bits("item")
cdef int CONSENT = marks.MARKS.index("consent")


cdef extern from "weighing.h":
    void weigh_rows(float *, int, const float *, const int *, const float *, int) noexcept


cdef struct Inputs:
    # Those that are not zero, as most marks and units are.
    int rows[MOST_INPUTS]
    float factors[MOST_INPUTS]
    int count


cdef struct Voice:
    float second[SECOND_UNITS]
    float message[MESSAGE]
    # Sums of weighted messages, and last of their weights.
    double before[MESSAGE + 1]
    float of_peers[MESSAGE + 1]


cdef inline void take_inputs(Inputs *inputs, const float *values, int count) noexcept:
    cdef int i, taken = 0
    for i in range(count):
        inputs.rows[taken], inputs.factors[taken] = i, values[i]
        taken += values[i] != 0
    inputs.count = taken


cdef inline void add_input(Inputs *inputs, int row, float factor) noexcept:
    inputs.rows[inputs.count], inputs.factors[inputs.count] = row, factor
    inputs.count += 1


cdef inline void weigh(float *sums, int width, const float *matrix, const Inputs *inputs) noexcept:
    weigh_rows(sums, width, matrix, inputs.rows, inputs.factors, inputs.count)


cdef inline float *put_mean(float *out, const Voice *first, const Voice *end) noexcept:
    cdef double part = 1 / (end.before[MESSAGE] - first.before[MESSAGE] + 1)
    cdef int i
    for i in range(MESSAGE):
        out[i] = (end.before[i] - first.before[i]) * part
    return out + MESSAGE


@cython.final
cdef class Choice(Features):
    cdef Voice *voices  # And one more, as with the blocks.

    cdef int keep_by_model(self, const float[::1] numbers) except -1:
        cdef const float *first = &numbers[0]
        cdef const float *messages = first + (MEASURES + 2 * MARKS + 1) * FIRST_UNITS
        cdef const float *second = messages + (FIRST_UNITS + 1) * MESSAGE
        cdef const float *heard = second + (FIRST_UNITS + 1) * SECOND_UNITS
        cdef const float *last = heard + HEARD * MESSAGE * SECOND_UNITS
        cdef float peaks[MESSAGE]
        cdef int i
        if last + SECOND_UNITS + 1 != first + numbers.shape[0]:
            raise ValueError("the model does not fit the compiled module")
        self.prepare()
        self.voices = <Voice *> self.zeros((self.count + 1) * sizeof(Voice))
        for i in range(self.count):
            self.speak(i, first, messages, second)
        for i in range(MESSAGE):
            peaks[i] = -1
        for i in range(self.count):
            self.blocks[i].kept = self.log_odds(i, peaks, heard, last) > 0
        return 0

    cdef void speak(
        self, int i, const float *first, const float *messages, const float *second
    ) noexcept:
        cdef const Block *block = self.blocks + i
        cdef Voice *voice = self.voices + i
        cdef float *of_peers = self.voices[block.peer].of_peers
        cdef float values[MEASURES]
        cdef float units[FIRST_UNITS]
        cdef float message[MESSAGE]
        cdef Inputs inputs
        cdef int at, unit
        self.put_measures(i, values)
        take_inputs(&inputs, values, MEASURES)
        cdef uint64_t left = block.region.marks
        while left:
            at, left = lowest_bit(left), left & (left - 1)
            add_input(&inputs, MEASURES + at, self.regions[block.region.by_mark[at]].strength)
        left = self.inner_marks[i]
        while left:
            at, left = lowest_bit(left), left & (left - 1)
            add_input(&inputs, MEASURES + MARKS + at, 1)
        memcpy(units, messages - FIRST_UNITS, sizeof(units))
        weigh(units, FIRST_UNITS, first, &inputs)
        for unit in range(FIRST_UNITS):
            units[unit] = max(units[unit], 0)
        take_inputs(&inputs, units, FIRST_UNITS)
        memcpy(voice.second, second + FIRST_UNITS * SECOND_UNITS, sizeof(voice.second))
        weigh(voice.second, SECOND_UNITS, second, &inputs)
        memcpy(message, messages + FIRST_UNITS * MESSAGE, sizeof(message))
        for unit in range(inputs.count):
            for at in range(MESSAGE):
                message[at] += inputs.factors[unit] * messages[inputs.rows[unit] * MESSAGE + at]
        cdef float weight = sqrtf(block.size)
        for at in range(MESSAGE):
            voice.message[at] = message[at] / (1 + abs(message[at]))
            voice[1].before[at] = voice.before[at] + voice.message[at] * weight
            of_peers[at] += voice.message[at] * weight
        voice[1].before[MESSAGE] = voice.before[MESSAGE] + weight
        of_peers[MESSAGE] += weight

    cdef float log_odds(self, int i, float *peaks, const float *heard, const float *last) noexcept:
        cdef const Block *block = self.blocks + i
        cdef Voice *voices = self.voices
        cdef const float *of_peers = voices[block.peer].of_peers
        cdef const int *row
        cdef Inputs inputs
        cdef float *out = put_mean(inputs.factors, voices + max(i - NEIGHBOURS, 0), voices + i)
        cdef int at
        out = put_mean(out, voices + i + 1, voices + min(i + 1 + NEIGHBOURS, self.count))
        for at in range(HEARD_ANCESTORS):
            row = self.rows + block.region.ancestors[at] * REGION
            out = put_mean(out, voices + row[START], voices + row[END])
        out = put_mean(out, voices, voices + self.count)
        out = put_mean(out, voices + min(i, self.headline), voices + i)
        for at in range(MESSAGE):
            peaks[at] = max(peaks[at], voices[i].message[at]) if i >= self.headline else -1
            out[at], out[MESSAGE + at] = of_peers[at] / (of_peers[MESSAGE] + 1), peaks[at]
        for at in range(HEARD * MESSAGE):
            inputs.rows[at] = at
        inputs.count = HEARD * MESSAGE
        weigh(voices[i].second, SECOND_UNITS, heard, &inputs)
        cdef float total = last[SECOND_UNITS]
        for at in range(SECOND_UNITS):
            total += max(voices[i].second[at], 0) * last[at]
        return total

    cdef bint is_allowed(self, const Block *block) noexcept:
        cdef int region = block.region.by_mark[CONSENT]
        return (
            not region or block.region.marks & LANDMARK != 0
            or (self.has_headline and self.holds(region, self.headline))
        )

    cdef double kept_size(self) noexcept:
        cdef double size = 0
        cdef int i
        for i in range(self.count):
            size += self.blocks[i].size * self.blocks[i].kept
        return size

    cdef void mend(self) noexcept:
        cdef int i, at, before = -1
        cdef Block *block
        for i in range(self.count):
            block = self.blocks + i
            if not self.is_allowed(block):
                block.kept = block.by_rules = block.is_open = False
            block.kept &= block.is_open or not block.region.marks & FOOTER_MARK
        self.keep_lists_whole()
        cdef bint is_little = self.kept_size() < LITTLE_TEXT
        for i in range(self.count):
            block = self.blocks + i
            if self.whole[SIZE] < SMALL_PAGE:
                block.kept |= block.by_rules or block.region.marks & HEADLINE_MARK != 0
                block.kept &= block.is_open
            block.kept |= block.by_rules and (is_little or block.region.marks & CODE_MARK != 0)
            if not (block.by_rules and block.region.marks & PARTS_OF_TEXT):
                if before >= 0 and block.kept and self.blocks[before].kept:
                    for at in range(before, i):
                        self.blocks[at].kept = True
                before = i
        self.keep_link_list()
        self.drop_echoes()
        for i in range(self.count):
            block = self.blocks + i
            if block[1].kept and block.is_open and not block.links:
                block.kept |= block.region.marks & HEADING_MARK != 0
        for at in range(3):
            if self.kept_size():
                return
            for i in range(self.count):
                block = self.blocks + i
                block.kept = block.is_open if at == 0 else at == 2 or self.is_allowed(block)

    cdef void drop_echoes(self) noexcept:
        cdef Block *block
        cdef Block *original
        cdef int i
        for i in range(self.count):
            block, original = self.blocks + i, self.blocks + self.blocks[i].original
            if original.kept and original.peer != block.peer and block.size > LONG_COPY:
                block.kept &= block.region.marks & CODE_MARK != 0

    cdef void keep_lists_whole(self) noexcept:
        cdef Block *block
        cdef int i
        for i in range(self.count):
            block = self.blocks + i
            if block.is_open and block.region.marks & ITEM_MARK:
                self.regions[block.region.ancestors[0]].votes += block.size * (2 * block.kept - 1)
        for i in range(self.count):
            block = self.blocks + i
            if block.is_open and block.region.marks & ITEM_MARK:
                block.kept |= self.regions[block.region.ancestors[0]].votes > 0

    cdef void keep_link_list(self) noexcept:
        if not 0 < self.kept_size() < SMALL_PAGE:
            return
        cdef Block *start = self.blocks + self.count
        while not (start - 1).kept:
            start -= 1
        cdef Block *end = start
        while end.is_open and end.links:
            end += 1
        if end.before[LINKS] - start.before[LINKS] > LIST_SHARE * self.whole[SIZE]:
            while start < end:
                start.kept, start = True, start + 1


def main_blocks(laid_out, title, description, model):
    cdef list main = [], prose = []
    if not laid_out.blocks:
        return main, prose
    cdef Choice page = Choice(laid_out, title, description)
    cdef int i
    page.keep_by_model(model.flat)
    page.mend()
    for i in range(page.count):
        if page.blocks[i].kept:
            main.append(i)
            if not page.blocks[i].region.marks & CODE_MARK:
                prose.append(i)
    return main, prose

# The twin of the part of `walk.walk` that writes the text of blocks, and counts it.

cdef enum:
    TEXT, BREAK, IMAGE, INPUT, UNSEEN, SCRIPT, TEMPLATE, NOSCRIPT, INLINE, STRESS, ANCHOR, CONTROL
    SUP, SUB, STRUCK, CODE, MATH, BLOCK, PRE, QUOTE, BULLETS, NUMBERS, ITEM, TABLE, ROW, CELL
    HEAD_CELL, GRID, H1
cdef enum:
    LENGTH_COUNT, LINKED_COUNT, STRESSED_COUNT, MARKED_COUNT, WIDE_COUNT, STOPS_COUNT
    DIGITS_COUNT, CAPITALS_COUNT, ENDED_COUNT, IMAGES_COUNT, LINKS_COUNT, CONTROLS_COUNT
    LINES_COUNT, COUNTS
cdef enum:
    LINKED = 1, STRESSED = 2, MARKED = 4, PREFORMATTED = 8
cdef enum:
    ENDED = 1, BEGUN = 2, LINK_ENDED = 4, LINK_BEGUN = 8, CONTROL_EDGE = 16, RAISED = 32
cdef enum:
    STRUCK_FENCE = 1, CODE_FENCE = 2, FORMULA_FENCE = 3, SOFT_HYPHEN = 0xAD
cdef enum:
    HAS_FORMULA = 1, HAS_SHADOW = 2, HAS_STREAM = 4

cdef unsigned char stops[0x10000]
cdef unsigned int FIRST_WIDE = layout.FIRST_WIDE
cdef int MOST_ICONS = layout.MOST_ICONS, LONGEST_REWRITTEN = inline_text.LONGEST_REWRITTEN
cdef uint64_t FORMULA_MARK = marks.bits("formula")

for stop in layout.STOPS:
    stops[ord(stop)] = True


cdef struct Style:
    int flags, fence
    uint64_t inner_marks, outer_marks


cdef inline bint is_plain_ascii(Bytes text, size_t length) noexcept:
    cdef unsigned char other = 0
    cdef size_t i
    for i in range(length):
        other |= (<unsigned char> (text[i] - 32) > 94) & (<unsigned char> (text[i] - 9) > 4)
    return not other


cdef inline int is_stop(unsigned int c) noexcept:
    return stops[c] if c < 0x10000 else 0


cdef inline bint is_private(unsigned int c) noexcept:
    return 0xE000 <= c <= 0xF8FF or c >= 0xF0000


cdef inline bint is_control(unsigned int c) noexcept:
    return c < 9 or 14 <= c <= 27


@cython.final
cdef class Numbers:
    """A growing array, without a call to the allocator for each item."""
    cdef array.array items
    cdef int *data
    cdef Py_ssize_t size, room

    def __cinit__(self):
        self.items = array.array("i")

    cdef inline int *reserve(self, Py_ssize_t more) except NULL:
        if self.size + more >= self.room:
            self.room = self.size + self.size // 2 + more + 1024
            array.resize(self.items, self.room)
            self.data = self.items.data.as_ints
        return self.data + self.size

    cdef inline int add(self, int item) except -1:
        self.reserve(1)[0] = item
        self.size += 1
        return 0

    cdef inline int add_marks(self, uint64_t found) except -1:
        """They take two items."""
        memcpy(self.reserve(2), &found, 8)
        self.size += 2
        return 0

    cdef array.array done(self):
        array.resize(self.items, max(self.size, 1))
        del self.items[self.size:]
        return self.items

    cdef array.array done_marks(self):
        return array.array("Q", self.done().tobytes())


cdef class BlockWriter:
    cdef list blocks, fenced
    cdef Numbers characters, counts, owners, marks_by_block
    cdef int linked, stressed, marked, images, links, controls, breaks
    cdef int region, edge, fence, oddities, link_start
    cdef int gap  # The space or line break that is due before the next character.
    cdef uint64_t inner_marks
    cdef bint is_link_new, is_fence_new

    def __cinit__(self):
        self.blocks, self.fenced, self.link_start = [], [], -1
        self.characters, self.counts = Numbers(), Numbers()
        self.owners, self.marks_by_block = Numbers(), Numbers()

    cdef inline int add_text(self, void *node, const Style *style) except -1:
        cdef size_t length = 0, skipped = 0
        cdef Bytes encoded = text_content(node, &length)
        if not style.flags & PREFORMATTED:
            while skipped < length and is_space(encoded[skipped]):
                skipped += 1
            if skipped and not self.gap:
                self.gap = 32
        if skipped == length:
            return 0
        encoded, length = encoded + skipped, length - skipped
        if not style.flags & PREFORMATTED and is_plain_ascii(encoded, length):
            return self.add_ascii(encoded, length, style)
        return self.add_any(PyUnicode_DecodeUTF8(<const char *> encoded, length, "replace"), style)

    cdef inline int add_any(self, str text, const Style *style) except -1:
        cdef Py_ssize_t i, size = 0, private = 0
        cdef int width = PyUnicode_KIND(text)
        cdef void *data = PyUnicode_DATA(text)
        cdef int *out = NULL
        cdef bint keeps_spaces = style.flags & PREFORMATTED, is_spaced = False
        cdef unsigned int c
        for i in range(len(text)):
            c = PyUnicode_READ(width, data, i)
            if not 32 < c < 127:
                c = 32 if is_control(c) else c
                if is_private(c):
                    private = private or count_private(text)
                    if private <= MOST_ICONS:
                        continue
                elif c == SOFT_HYPHEN and not keeps_spaces:
                    continue
                elif not keeps_spaces and (c == 32 or Py_UNICODE_ISSPACE(c)):
                    is_spaced = True
                    continue
            if not out:
                self.gap = self.gap or 32 * is_spaced
                self.begin_text(c, style)
                out = self.characters.reserve(len(text))
            elif is_spaced:
                out[size] = 32
                size += 1
            out[size] = c
            size, is_spaced = size + 1, False
        if out:
            self.end_text(size, is_spaced, style)
        else:
            self.gap = self.gap or 32 * is_spaced
        return 0

    cdef inline int add_ascii(self, Bytes text, Py_ssize_t length, const Style *style) except -1:
        """The usual text, past its leading spaces, without decoding or a branch for each word."""
        self.begin_text(text[0], style)
        cdef int *out = self.characters.reserve(length)
        cdef Py_ssize_t i, size = 0, end = length
        cdef bint shows, showed = True
        while text[end - 1] <= 32:
            end -= 1
        for i in range(end):
            shows = text[i] > 32
            out[size] = max(text[i], 32)
            size, showed = size + (shows | showed), shows
        self.end_text(size, end < length, style)
        return 0

    cdef inline int begin_text(self, Py_UCS4 first, const Style *style) except -1:
        cdef int gap = self.gap, fence = style.fence
        cdef Py_UCS4 last
        if style.outer_marks & FORMULA_MARK and first in "\\$":
            self.oddities |= HAS_FORMULA
        if style.flags & PREFORMATTED:
            return 0
        if not self.characters.size:
            gap = 0
        elif not gap and fence != self.fence and STRUCK_FENCE in (fence, self.fence):
            gap = 32 if first.isalnum() or self.edge & BEGUN else 0
        elif not gap and self.edge and not (fence and fence == self.fence):
            last = <Py_UCS4> self.characters.data[self.characters.size - 1]
            # Most often a stop follows a link, which needs no asking.
            if first not in ".,:;)":
                gap = 32 if inline_text.stand_apart(last, first, self.edge) else 0
        cdef bint is_fenced_anew = fence != self.fence or gap == 10 or (gap and self.is_fence_new)
        if is_fenced_anew and self.fence:
            self.characters.add(self.fence)
        if gap:
            self.characters.add(gap)
        if is_fenced_anew and fence:
            self.characters.add(fence)
        self.fence = fence
        return 0

    cdef inline void end_text(self, Py_ssize_t size, bint is_spaced, const Style *style) noexcept:
        self.characters.size += size
        self.linked += size if style.flags & LINKED else 0
        self.stressed += size if style.flags & STRESSED else 0
        self.marked += size if style.flags & MARKED else 0
        self.links += self.is_link_new and style.flags & LINKED
        self.inner_marks |= style.inner_marks
        self.gap = 32 * is_spaced
        self.edge = self.breaks = self.is_fence_new = self.is_link_new = 0

    cdef inline str written(self, Py_ssize_t start, Py_ssize_t end):
        start = max(start, 0)
        return PyUnicode_FromKindAndData(
            PyUnicode_4BYTE_KIND, self.characters.data + start, end - start
        )

    cdef int rewrite(self, Py_ssize_t start, int kind, uint64_t found) except -1:
        cdef Numbers characters = self.characters
        cdef Py_ssize_t first = start
        cdef Py_UCS4 c
        if start < characters.size and characters.data[start] in (10, 32):
            first += 1
        if not 0 < characters.size - first <= LONGEST_REWRITTEN:
            return 0
        cdef str text = self.written(first, characters.size)
        cdef str rewritten = inline_text.rewritten(
            self.written(first - LONGEST_REWRITTEN, first), text, kind, found,
            self.link_start >= start,
        )
        characters.size = first
        for c in rewritten:
            characters.add(c)
        if not rewritten:
            self.gap = characters.data[start] if first > start else self.gap
            characters.size = start
        elif kind == SUP or rewritten != text:
            self.edge |= RAISED
        return 0

    cdef inline int end_block(self) except -1:
        if self.characters.size:
            if self.fence:
                self.characters.add(self.fence)
            self.add_block(self.characters.data, self.characters.size)
        self.characters.size = self.linked = self.stressed = self.marked = self.gap = self.fence = 0
        self.edge, self.breaks, self.inner_marks, self.link_start = 0, 0, 0, -1
        return 0

    cdef int add_block(self, const int *text, int length) except -1:
        cdef int i, wide = 0, stopped = 0, digits = 0, capitals = 0, lines = 0, fences = 0
        while length and Py_UNICODE_ISSPACE(<unsigned int> text[length - 1]):
            length -= 1
        while length and text[0] == 10:
            text, length = text + 1, length - 1
        if not length:
            return 0
        self.blocks.append(PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, text, length))
        for i in range(length):
            wide += <unsigned int> text[i] >= FIRST_WIDE
            digits += <unsigned int> (text[i] - 48) < 10
            capitals += <unsigned int> (text[i] - 65) < 26
            lines += text[i] == 10
            fences += text[i] <= FORMULA_FENCE
        if fences:
            self.fenced.append(self.owners.size)
        # Apart, so that the compiler can vectorize the loop above.
        for i in range(length):
            stopped += is_stop(text[i])
        cdef int row[COUNTS]
        row[:] = [
            length, min(self.linked, length), min(self.stressed, length), min(self.marked, length),
            wide, stopped, digits, capitals, is_stop(text[length - 1]), self.images, self.links,
            self.controls, lines,
        ]
        memcpy(self.counts.reserve(COUNTS), row, sizeof(row))
        self.counts.size += COUNTS
        self.owners.add(self.region)
        self.images = self.links = self.controls = 0
        return self.marks_by_block.add_marks(self.inner_marks)


cdef Py_ssize_t count_private(str text) noexcept:
    cdef Py_ssize_t count = 0
    cdef Py_UCS4 c
    for c in text:
        count += is_private(c)
    return count

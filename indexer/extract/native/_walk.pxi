# The twin of `walk.walk`.

cdef Words name_words, traits
cdef int kinds[KNOWN_TAGS]
cdef int tag_marks[KNOWN_TAGS]
cdef unsigned char stops[0x10000]
cdef int ANCESTORS = layout.ANCESTORS, LINEAGE = layout.LINEAGE, FURNITURE = marks.FURNITURE
cdef int MAX_DEPTH = limits.MAX_DEPTH
cdef unsigned int FIRST_WIDE = layout.FIRST_WIDE

add_words(&traits, marks.TRAITS, TRAIT)
for word, bits in marks.WORD_MARKS.items():
    add_words(&name_words, [word.encode()], bits)
for number in range(KNOWN_TAGS):
    kinds[number], tag_marks[number] = layout.KINDS_AND_MARKS.get(number, (INLINE, 0))
for stop in layout.STOPS:
    stops[ord(stop)] = True


cdef int marks_of(Bytes at, Bytes end) noexcept:
    cdef int found = 0
    cdef Bytes word, first = at
    while at < end:
        if not is_letter(at[0]):
            at += 1
            continue
        word = at
        at += 1
        if word[0] <= 90 and not (at < end and 97 <= at[0] <= 122):
            while at < end and 65 <= at[0] <= 90:
                at += 1
        else:
            while at < end and 97 <= at[0] <= 122:
                at += 1
        if (
            at < end and at[0] in b"-_" and word[0] >= 97 and (word == first or (word - 1)[0] <= 32)
            and slot(&traits, word, at - word, False)[0]
        ):
            while at < end and at[0] > 32:
                at += 1
        else:
            found |= slot(&name_words, word, at - word, False)[0]
    return found


cdef uint64_t known_names[KNOWN_NAMES]
cdef int marks_of_known[KNOWN_NAMES]


cdef inline int known_marks(Bytes at, Bytes end) noexcept:
    """A page uses few class names many times, and a hash of one is quicker than its words."""
    cdef uint64_t key = exact_key(at, end)
    cdef Py_ssize_t place = key >> 32 & KNOWN_NAMES - 1
    if known_names[place] != key:
        known_names[place], marks_of_known[place] = key, marks_of(at, end)
    return marks_of_known[place]


cdef bint declares(Bytes at, Bytes end, const char *name, const char *value) noexcept:
    if not starts(at, end, name, strlen(name)):
        return False
    at += strlen(name)
    while at < end and at[0] <= 32:
        at += 1
    if at == end or at[0] != b":":
        return False
    at += 1
    while at < end and at[0] <= 32:
        at += 1
    return starts(at, end, value, strlen(value))


cdef bint hides(Bytes style, Bytes end) noexcept:
    cdef Bytes at = style
    while at < end:
        if at == style or (at - 1)[0] <= 32 or (at - 1)[0] == b";":
            if declares(at, end, b"display", b"none") or declares(at, end, b"visibility", b"hidden"):
                return True
        at += 1
    return False


cdef inline bint is_plain_ascii(Bytes text, size_t length) noexcept:
    cdef unsigned char other = 0
    cdef size_t i
    for i in range(length):
        other |= (<unsigned char> (text[i] - 32) > 94) & (<unsigned char> (text[i] - 9) > 4)
    return not other


cdef inline int is_stop(unsigned int c) noexcept:
    return stops[c] if c < 0x10000 else 0


cdef struct Attributes:
    int marks
    bint hidden, href


cdef inline bint equal(Bytes text, size_t length, const char *word) noexcept:
    return length == strlen(word) and memcmp(text, word, length) == 0


cdef Attributes read_attributes(void *node) noexcept:
    cdef Attributes found = Attributes(0, False, False)
    cdef void *attribute = first_attribute(node) if node_type(node) == ELEMENT_NODE else NULL
    cdef size_t size = 0, length = 0
    cdef Bytes name, value
    while attribute:
        name = attribute_name(attribute, &size)
        value = attribute_value(attribute, &length)
        if equal(name, size, b"href"):
            found.href = True
        elif (
            equal(name, size, b"class") or equal(name, size, b"id")
            or equal(name, size, b"role") or equal(name, size, b"itemprop")
        ):
            found.marks |= known_marks(value, value + length)
        elif equal(name, size, b"style"):
            found.hidden |= hides(value, value + length)
        elif equal(name, size, b"hidden"):
            found.hidden |= not equal(value, length, b"until-found")
        attribute = next_attribute(attribute)
    return found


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

    cdef array.array done(self):
        array.resize(self.items, max(self.size, 1))
        del self.items[self.size:]
        return self.items


@cython.final
cdef class Walk:
    cdef list blocks, headings
    cdef Numbers characters, counts, owners, spans, parents_and_marks
    cdef int linked, stressed, marked, images, region
    cdef int gap  # The space or line break that is due before the next character.
    cdef bint noscript

    def __cinit__(self, bint noscript):
        self.noscript, self.blocks, self.headings = noscript, [], []
        self.characters, self.counts, self.owners = Numbers(), Numbers(), Numbers()
        self.spans, self.parents_and_marks = Numbers(), Numbers()
        self.open_region(0)

    cdef int open_region(self, int found) except -1:
        self.parents_and_marks.add(self.region)
        self.parents_and_marks.add(found)
        self.region = self.spans.size // 2
        self.spans.add(self.owners.size)
        return self.spans.add(0)

    cdef int add_text(self, void *node, int style) except -1:
        cdef size_t length = 0, skipped = 0
        cdef Bytes encoded = text_content(node, &length)
        if not style & PREFORMATTED:
            while skipped < length and is_space(encoded[skipped]):
                skipped += 1
            if skipped and not self.gap:
                self.gap = 32
        if skipped == length:
            return 0
        if not style & PREFORMATTED and is_plain_ascii(encoded + skipped, length - skipped):
            return self.add_ascii(encoded + skipped, length - skipped, style)
        cdef str text = PyUnicode_DecodeUTF8(
            <const char *> encoded + skipped, length - skipped, "replace"
        )
        cdef Py_ssize_t i, first = -1, last = -2, size = self.characters.size
        self.characters.reserve(len(text) + 1)
        cdef int *out = self.characters.data
        cdef int width = PyUnicode_KIND(text), gap = self.gap
        cdef void *data = PyUnicode_DATA(text)
        cdef unsigned int c
        for i in range(len(text)):
            c = PyUnicode_READ(width, data, i)
            if 32 < c < 127 or (c != 32 and not Py_UNICODE_ISSPACE(c)):
                first, last = i if first < 0 else first, i
            elif not style & PREFORMATTED:
                gap = gap or 32
                continue
            if not style & PREFORMATTED:
                if c == SOFT_HYPHEN:
                    continue
                if gap and size:
                    out[size] = gap
                    size += 1
                gap = 0
            out[size] = c
            size += 1
        self.characters.size, self.gap = size, gap
        self.count_styled(last + 1 - first, style)
        return 0

    cdef int add_ascii(self, Bytes text, Py_ssize_t length, int style) except -1:
        """The usual text, which begins with no space, without decoding or a branch for each word."""
        cdef int *out = self.characters.reserve(length + 1)
        cdef Py_ssize_t i, size = 0, end = length
        cdef bint shows, showed = True
        while text[end - 1] <= 32:
            end -= 1
        if self.gap and self.characters.size:
            out[0], size = self.gap, 1
        for i in range(end):
            shows = text[i] > 32
            out[size] = max(text[i], 32)
            size, showed = size + (shows | showed), shows
        self.characters.size += size
        self.gap = 32 if end < length else 0
        self.count_styled(end, style)
        return 0

    cdef inline void count_styled(self, Py_ssize_t length, int style) noexcept:
        self.linked += length if style & LINKED else 0
        self.stressed += length if style & STRESSED else 0
        self.marked += length if style & MARKED else 0

    cdef int end_block(self) except -1:
        cdef int *text = self.characters.data
        cdef int i, length = self.characters.size, wide = 0, stopped = 0, digits = 0
        cdef int row[9]
        cdef unsigned int c = 0
        while length and Py_UNICODE_ISSPACE(<unsigned int> text[length - 1]):
            length -= 1
        while length and text[0] == 10:
            text, length = text + 1, length - 1
        if length:
            self.blocks.append(PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, text, length))
            for i in range(length):
                wide += <unsigned int> text[i] >= FIRST_WIDE
                digits += <unsigned int> (text[i] - 48) < 10
            # Apart, so that the compiler can vectorize the loop above.
            for i in range(length):
                c = text[i]
                stopped += is_stop(c)
            row[:] = [
                length, min(self.linked, length), min(self.stressed, length),
                min(self.marked, length), wide, stopped, digits, is_stop(c), self.images,
            ]
            for i in row:
                self.counts.add(i)
            self.owners.add(self.region)
            self.images = 0
        self.characters.size = self.linked = self.stressed = self.marked = self.gap = 0
        return 0

    cdef int visit(self, void *node, int style, int depth) except -1:
        cdef uintptr_t tag = tag_id(node)
        cdef int kind = kinds[tag] if tag < KNOWN_TAGS else INLINE, start
        if kind == TEXT:
            return self.add_text(node, style)
        if kind == UNSEEN or (kind == NOSCRIPT and not self.noscript):
            return 0
        cdef Attributes own = read_attributes(node)
        if own.hidden and depth:
            return 0
        if kind == IMAGE:
            self.images += 1
            return 0
        if kind == BREAK:
            if style & PREFORMATTED:
                return self.characters.add(10)
            self.gap = 10
            return 0
        if depth >= MAX_DEPTH:
            raise limits.TooDeepError
        own.marks |= tag_marks[tag] if tag < KNOWN_TAGS else 0
        if kind >= BLOCK:
            self.end_block()
            self.open_region(own.marks)
        elif own.marks & FURNITURE:
            style |= MARKED
        if kind == CONTROL or (kind == ANCHOR and own.href):
            style |= LINKED
        style |= STRESSED if kind == STRESS else PREFORMATTED if kind == PRE else 0
        node = first_child(node)
        while node:
            self.visit(node, style, depth + 1)
            node = next_sibling(node)
        if kind >= BLOCK:
            self.end_block()
            start = self.spans.data[2 * self.region]
            self.spans.data[2 * self.region + 1] = self.owners.size
            self.region = self.parents_and_marks.data[2 * self.region]
            if start == self.owners.size:
                self.spans.size -= 2
                self.parents_and_marks.size -= 2
            elif kind == HEADING:
                self.headings.append((start, self.owners.size))
        return 0

    cdef array.array lineages(self):
        cdef int region, parent, found, size, mark, regions = self.spans.size // 2
        cdef array.array rows = array.clone(self.spans.items, regions * LINEAGE, True)
        cdef int *row
        cdef int *spans = self.spans.data
        for region in range(1, regions):
            parent = self.parents_and_marks.data[2 * region]
            found = self.parents_and_marks.data[2 * region + 1]
            row = rows.data.as_ints + region * LINEAGE
            memcpy(row, rows.data.as_ints + parent * LINEAGE, LINEAGE * sizeof(int))
            size = spans[2 * region + 1] - spans[2 * region]
            if size > 1 and size != spans[2 * parent + 1] - spans[2 * parent]:
                memmove(row + 1, row, (ANCESTORS - 1) * sizeof(int))
                row[0] = region
            mark = ANCESTORS
            while found:
                if found & 1:
                    row[mark] = region
                found, mark = found >> 1, mark + 1
        return rows


def walk(body, bint noscript):
    if not isinstance(body, selectolax.lexbor.LexborNode):
        raise TypeError("body must be a LexborNode")
    cdef Walk state = Walk(noscript)
    state.visit(<void *> <uintptr_t> body.mem_id, 0, 0)
    lineages = state.lineages()
    return layout.Layout(
        state.blocks, state.counts.done(), state.owners.done(), state.spans.done(), lineages,
        state.headings,
    )

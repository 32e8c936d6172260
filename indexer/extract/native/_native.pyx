# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Compiled twins of `trimming.trim` and `walk.walk`, which say what these must give. The files
that are included at the end hold the other passes.

The tree is read through Lexbor's public functions, as selectolax's library exports them. No
structure's layout is assumed.
"""

cimport cython
from cpython cimport array
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.unicode cimport (
    PyUnicode_4BYTE_KIND, PyUnicode_DATA, PyUnicode_DecodeUTF8, PyUnicode_FromKindAndData,
    PyUnicode_KIND, PyUnicode_READ, Py_UNICODE_ISSPACE,
)
from libc.math cimport INFINITY, logf, rint, sqrtf
from libc.stdlib cimport calloc, free, malloc
from libc.stdint cimport uint32_t, uint64_t, uintptr_t
from libc.string cimport memchr, memcmp, memcpy, memmove, memset, strlen
from posix.dlfcn cimport RTLD_LAZY, dlopen, dlsym

import array
import os

import selectolax.lexbor

from indexer.extract.main_content import features
from indexer.extract.html import layout
from indexer.extract import limits
from indexer.extract.main_content import choice as main_content
from indexer.extract.html import marks
from indexer.extract.main_content import survey
from indexer.extract.html import trimming

ctypedef const unsigned char *Bytes
ctypedef void *(*Step)(void *) noexcept
ctypedef Bytes (*Read)(void *, size_t *) noexcept
ctypedef uintptr_t (*Number)(void *) noexcept
ctypedef int (*Kind)(void *) noexcept

cdef void *library = dlopen(os.fsencode(selectolax.lexbor.__file__), RTLD_LAZY)


cdef void *exported(bytes name) except NULL:
    cdef void *function = dlsym(library, name) if library else NULL
    if not function:
        raise ImportError(f"selectolax {selectolax.__version__} does not export {name.decode()}")
    return function


cdef Step first_child = <Step> exported(b"lxb_dom_node_first_child_noi")
cdef Step next_sibling = <Step> exported(b"lxb_dom_node_next_noi")
cdef Step first_attribute = <Step> exported(b"lxb_dom_element_first_attribute_noi")
cdef Step next_attribute = <Step> exported(b"lxb_dom_element_next_attribute_noi")
cdef Read attribute_name = <Read> exported(b"lxb_dom_attr_qualified_name")
cdef Read attribute_value = <Read> exported(b"lxb_dom_attr_value_noi")
cdef Read text_content = <Read> exported(b"lxb_dom_node_text_content")
cdef Number tag_id = <Number> exported(b"lxb_dom_node_tag_id_noi")
cdef Kind node_type = <Kind> exported(b"lxb_dom_node_type_noi")

cdef enum:
    TEXT, BREAK, IMAGE, UNSEEN, NOSCRIPT, INLINE, STRESS, ANCHOR, CONTROL, BLOCK, HEADING, PRE
cdef enum:
    LINKED = 1, STRESSED = 2, MARKED = 4, PREFORMATTED = 8
cdef enum:
    FORMATTING = 1, RAW_TEXT = 2, HIDING = 4, ROOT = 8, VOID = 16, FOREIGN = 32
cdef enum:
    ELEMENT_NODE = 1, KNOWN_TAGS = 512, SLOTS = 512, NAME_SLOTS = 2048, KNOWN_NAMES = 1024
cdef enum:
    SOFT_HYPHEN = 0xAD, TRAIT = 1


# Words in any case, known by a 64-bit hash.

cdef struct Word:
    uint64_t key
    int value


cdef struct Words:
    Word slots[SLOTS]


cdef inline uint64_t key_of(Bytes word, Py_ssize_t length) noexcept:
    cdef uint64_t key = 0xCBF29CE484222325ULL
    cdef Py_ssize_t i
    for i in range(length):
        key = (key ^ lower(word[i])) * 0x100000001B3ULL
    return key


cdef inline int *slot(Words *words, Bytes word, Py_ssize_t length, bint add) noexcept:
    return slot_of_key(words, key_of(word, length), add)


cdef inline int *slot_of_key(Words *words, uint64_t key, bint add) noexcept:
    cdef size_t i = (key >> 20) % SLOTS
    while words.slots[i].key and words.slots[i].key != key:
        i = (i + 1) % SLOTS
    if add:
        words.slots[i].key = key
    return &words.slots[i].value


cdef void add_words(Words *words, names, int bits):
    for name in names:
        slot(words, <bytes> name, len(name), True)[0] |= bits


cdef inline unsigned char lower(unsigned char c) noexcept:
    return c | 32 if 65 <= c <= 90 else c


cdef inline bint is_letter(unsigned char c) noexcept:
    return 97 <= (c | 32) <= 122


cdef inline bint is_space(unsigned char c) noexcept:
    return c == 32 or 9 <= c <= 13


cdef enum:
    SPACE = 1, SLASH = 2, TAG_END = 4, EQUALS = 8
cdef unsigned char delimiters[256]

for characters, bits in ((b" \t\n\v\f\r", SPACE), (b"/", SLASH), (b">", TAG_END), (b"=", EQUALS)):
    for number in characters:
        delimiters[number] = bits


cdef inline Bytes up_to(Bytes at, Bytes end, int kinds) noexcept:
    while at < end and not delimiters[at[0]] & kinds:
        at += 1
    return at


cdef inline Bytes past(Bytes at, Bytes end, int kinds) noexcept:
    while at < end and delimiters[at[0]] & kinds:
        at += 1
    return at


cdef inline bint starts(Bytes at, Bytes end, const char *word, Py_ssize_t length) noexcept:
    cdef Py_ssize_t i
    if end - at < length:
        return False
    for i in range(length):
        if lower(at[i]) != lower(word[i]):
            return False
    return True


cdef inline Bytes find(Bytes at, Bytes end, char wanted) noexcept:
    cdef Bytes found = <Bytes> memchr(at, wanted, end - at)
    return found if found else end


cdef Words tag_names, name_words, traits
cdef int kinds[KNOWN_TAGS]
cdef int tag_marks[KNOWN_TAGS]
cdef unsigned char stops[0x10000]
cdef int ANCESTORS = layout.ANCESTORS, LINEAGE = layout.LINEAGE, FURNITURE = marks.FURNITURE
cdef int MAX_DEPTH = limits.MAX_DEPTH, MAX_TAGS = limits.MAX_TAGS
cdef int MAX_ATTRIBUTES = limits.MAX_ATTRIBUTES, MAX_ATTRIBUTES_A_TAG = limits.MAX_ATTRIBUTES_A_TAG
cdef int MAX_ROOT_TAGS = limits.MAX_ROOT_TAGS, NODE_BYTES = trimming.NODE_BYTES
cdef int MAX_NAMES = min(limits.MAX_NAMES, NAME_SLOTS // 2)
cdef unsigned int FIRST_WIDE = layout.FIRST_WIDE

add_words(&tag_names, trimming.FORMATTING, FORMATTING)
add_words(&tag_names, trimming.RAW_TEXT, RAW_TEXT)
add_words(&tag_names, trimming.HIDING, HIDING)
add_words(&tag_names, trimming.ROOTS, ROOT)
add_words(&tag_names, trimming.VOID, VOID)
add_words(&tag_names, trimming.FOREIGN, FOREIGN)
add_words(&traits, marks.TRAITS, TRAIT)
for word, bits in marks.WORD_MARKS.items():
    add_words(&name_words, [word.encode()], bits)
for number in range(KNOWN_TAGS):
    kinds[number], tag_marks[number] = layout.KINDS_AND_MARKS.get(number, (INLINE, 0))
for stop in layout.STOPS:
    stops[ord(stop)] = True


# Trimming

cdef inline uint64_t exact_key(Bytes at, Bytes end) noexcept:
    """Quicker than `key_of`, since case counts."""
    cdef uint64_t key = (end - at) * 0xCBF29CE484222325ULL, piece = 0
    cdef uint32_t first, second
    while end - at > 8:
        memcpy(&piece, at, 8)
        key = (key ^ piece) * 0x9E3779B97F4A7C15ULL
        key, at = key ^ key >> 32, at + 8
    # Loads that overlap take the rest without a loop.
    if end - at >= 4:
        memcpy(&first, at, 4)
        memcpy(&second, end - 4, 4)
        piece = <uint64_t> first << 32 | second
    elif at < end:
        piece = at[0] << 16 | at[(end - at) >> 1] << 8 | (end - 1)[0]
    return (key ^ piece) * 0x9E3779B97F4A7C15ULL


cdef struct Names:
    uint64_t keys[NAME_SLOTS]
    int count


cdef inline void count_name(Names *names, uint64_t key) noexcept:
    if names.count > MAX_NAMES:
        return
    cdef size_t i = (key >> 40) % NAME_SLOTS
    while names.keys[i] != key:
        if not names.keys[i]:
            names.keys[i], names.count = key, names.count + 1
            return
        i = (i + 1) % NAME_SLOTS


cdef inline Bytes past_value(Bytes name_end, Bytes end) noexcept:
    cdef Bytes at = past(name_end, end, SPACE)
    if at == end or at[0] != b"=":
        return name_end
    at = past(at + 1, end, SPACE)
    if at < end and at[0] in b"\"'":
        at = find(at + 1, end, at[0])
        return at + (at < end)
    return up_to(at, end, SPACE | TAG_END)


cdef Bytes past_comment(Bytes opening, Bytes end) noexcept:
    cdef Bytes at = find(opening + 4, end, b">")
    while at < end:
        if memcmp(at - 2, b"--", 2) == 0 or memcmp(at - 3, b"--!", 3) == 0:
            return at + 1
        at = find(at + 1, end, b">")
    return end


cdef inline bint is_end_tag(Bytes at, Bytes end, Bytes name, Py_ssize_t length) noexcept:
    return end - at > 2 and at[1] == b"/" and starts(at + 2, end, <const char *> name, length)


cdef inline bytes between(Bytes start, Bytes end):
    return PyBytes_FromStringAndSize(<const char *> start, end - start)


def trim(bytes markup not None):
    cdef Bytes at = markup, kept_to = markup, last = at + len(markup), end = last
    cdef Bytes opening, name, name_end, allowed_end, attributes_end, text_end
    cdef long long tags = 0, attributes = 0, depth = 0, unclosed = 0, nesting = 0, copies = 0
    cdef long long roots = 0, heaviest = 0, drawings = 0, links = 0
    cdef Py_ssize_t length, own
    cdef bint slash, is_doubtful = False
    cdef int sort
    cdef uint64_t key
    cdef Names names
    memset(&names, 0, sizeof(names))
    cdef array.array stack = array.clone(array.array("Q"), min(MAX_TAGS, len(markup)), False)
    cdef unsigned long long *opened = stack.data.as_ulonglongs
    kept = []
    while True:
        opening = find(at, end, b"<")
        if end - opening < 2:
            if not is_doubtful:
                break
            at, end, is_doubtful = end, last, False
            continue
        at = opening + 1
        if not (is_letter(at[0]) or at[0] in b"/!?"):
            continue
        if tags == MAX_TAGS or attributes >= MAX_ATTRIBUTES:
            end = opening
            break
        tags, nesting = tags + 1, nesting + depth
        copies += (unclosed + (links > 0)) * heaviest
        slash = at[0] == b"/"
        name = at = at + slash
        if at == end or not is_letter(at[0]):
            if starts(opening, end, b"<!--", 4):
                at = past_comment(opening, end)
            else:
                at = find(at, end, b">")
                if starts(opening, at, b"<!doctype", 9):
                    count_name(&names, exact_key(opening, at))
            continue
        at = up_to(at, end, SPACE | SLASH | TAG_END)
        length, own = at - name, 0
        key = key_of(name, length)
        count_name(&names, key)
        allowed_end = attributes_end = at
        while True:
            at = past(at, end, SPACE | SLASH)
            if at == end or at[0] == b">":
                break
            name_end = up_to(at + 1, end, SPACE | SLASH | TAG_END | EQUALS)
            attributes_end = past_value(name_end, end)
            if own < MAX_ATTRIBUTES_A_TAG:
                own, allowed_end = own + 1, attributes_end
                count_name(&names, exact_key(at, name_end))
            at = attributes_end
        at += at < end
        attributes += own
        sort = slot_of_key(&tag_names, key, False)[0]
        roots += sort == ROOT
        if (sort == ROOT and roots > MAX_ROOT_TAGS and own) or (
            not slash and sort & HIDING and memcmp(at - 2, b"/>", 2) == 0
            and not is_end_tag(find(at, last, b"<"), last, name, length)
        ):
            kept.append(between(kept_to, opening))
            kept_to = at
            continue
        if allowed_end != attributes_end:
            kept.append(between(kept_to, allowed_end))
            kept_to = attributes_end
        if sort & FORMATTING:
            if length == 1 and lower(name[0]) == b"a":
                links = max(0, links + 1 - 2 * slash)
            else:
                unclosed = max(0, unclosed + 1 - 2 * slash)
            heaviest = max(heaviest, 1 + own + (at - opening) // NODE_BYTES)
            heaviest = heaviest if unclosed or links else 0
        if slash and depth and opened[depth - 1] == key:
            depth -= 1
        if not slash and not sort & VOID:
            opened[depth] = key
            depth += 1
        if sort & FOREIGN:
            drawings = max(0, drawings - 1) if slash else drawings + (memcmp(at - 2, b"/>", 2) != 0)
        elif sort & RAW_TEXT and not (slash or is_doubtful):
            text_end = find(at, end, b"<")
            while text_end < end and not is_end_tag(text_end, end, name, length):
                text_end = find(text_end + 1, end, b"<")
            if drawings:
                end, is_doubtful = text_end, True
            else:
                at = text_end
    is_cut = end < last
    if kept or is_cut:
        markup = b"".join([*kept, between(kept_to, end)])
    return trimming.Trimmed(markup, nesting, copies, is_cut, names.count > MAX_NAMES)


# The walk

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


include "_slimming.pxi"
include "_scoring.pxi"

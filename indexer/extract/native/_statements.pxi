# The twin of `statements.Gatherer`.

from indexer.extract.html import statements

cdef enum:
    # These follow the sorts of tags that `trim` has for itself.
    IS_META = 64, IS_LINK = 128, IS_BASE = 256, IS_HTML = 512, IS_SCRIPT = 1024, IS_ANCHOR = 2048
    IS_HEADLINE = 4096, IS_TIME = 8192, IS_TEMPLATE = 16384, IS_ABBREVIATION = 32768
    IS_SIBLING = 65536
    STATING = IS_META | IS_LINK | IS_BASE | IS_HTML | IS_SCRIPT | IS_HEADLINE | IS_TIME
    OPEN_SLOTS = 128

cdef Words meta_names, mentioning_properties
cdef tuple META_NAMES = statements.META_NAMES
cdef int MAX_VALUES = statements.MAX_VALUES, MAX_MENTIONS = statements.MAX_MENTIONS
cdef int MAX_OPEN = min(statements.MAX_OPEN, OPEN_SLOTS), MAX_UNCLOSED = statements.MAX_UNCLOSED
cdef int OF_HEADLINE = statements.HEADLINE, OF_DATE = statements.DATE, OF_AUTHOR = statements.AUTHOR
cdef Py_ssize_t BYLINE_BYTES = statements.BYLINE_BYTES
cdef uint64_t NOSCRIPT_KEY = key_of(b"noscript", 8)

for number, word in enumerate(b"meta link base html script a h1 time template abbr".split()):
    add_words(&tag_names, [word], IS_META << number)
add_words(&tag_names, statements.SIBLINGS, IS_SIBLING)
for number, word in enumerate(META_NAMES):
    add_words(&meta_names, [word.encode()], number + 1)
for word, number in statements.MENTIONING_PROPERTIES.items():
    add_words(&mentioning_properties, [word], number + 1)


cdef inline Span value_of(Tag *tag, const char *name) noexcept:
    """Of the first attribute with that name. It is empty if there is none."""
    cdef Py_ssize_t i, length = strlen(name)
    cdef Attribute *each
    for i in range(tag.count):
        each = tag.attributes + i
        if each.name_end - each.name == length and starts(each.name, each.name_end, name, length):
            return each.value
    return Span(NULL, NULL)


cdef bint has_word(Span value, const char *word) noexcept:
    cdef Bytes at = value.start, start
    cdef Py_ssize_t length = strlen(word)
    while at < value.end:
        start = past(at, value.end, SPACE)
        at = up_to(start, value.end, SPACE)
        if at - start == length and starts(start, at, word, length):
            return True
    return False


cdef int meta_name_in(Span value) noexcept:
    cdef Bytes start = past(value.start, value.end, SPACE), end = value.end
    while start < end and is_space((end - 1)[0]):
        end -= 1
    return slot(&meta_names, start, end - start, False)[0] if start < end else 0


cdef inline bint holds(Span value, const char *part) noexcept:
    cdef Py_ssize_t length = strlen(part)
    while value.start < value.end:
        if starts(value.start, value.end, part, length):
            return True
        value.start += 1
    return False


cdef int mentioned(Tag *tag, bint is_in_byline) noexcept:
    cdef Span value = value_of(tag, b"itemprop")
    cdef Bytes at = value.start, start
    cdef int found
    while at < value.end:
        start = past(at, value.end, SPACE)
        at = up_to(start, value.end, SPACE)
        found = slot(&mentioning_properties, start, at - start, False)[0]
        if found:
            return found - 1
    if tag.sort & IS_ANCHOR and has_word(value_of(tag, b"rel"), b"author"):
        return OF_AUTHOR
    if tag.sort & IS_ANCHOR and is_in_byline and holds(value_of(tag, b"href"), b"/author/"):
        return OF_AUTHOR
    if tag.sort & IS_ABBREVIATION and has_word(value_of(tag, b"class"), b"published"):
        return OF_DATE
    return OF_HEADLINE if tag.sort & IS_HEADLINE else OF_DATE if tag.sort & IS_TIME else -1


@cython.final
cdef class Gatherer:
    cdef dict values
    cdef tuple mentions
    cdef uint64_t keys[OPEN_SLOTS]
    cdef Py_ssize_t offsets[OPEN_SLOTS]
    cdef Py_ssize_t byline_end
    cdef int depth, templates

    def __cinit__(self):
        self.values, self.mentions = {}, ([], [], [])

    cdef inline bint start_tag(self, Tag *tag, bint stays_open) except -1:
        cdef bint is_linked_data = False
        if tag.sort & IS_SIBLING and self.depth and self.keys[self.depth - 1] == tag.key:
            self.depth -= 1
        cdef int stating = STATING | IS_ABBREVIATION | IS_ANCHOR * (tag.start < self.byline_end)
        if (tag.sort & stating or tag.which & (ITEM_PROPERTY | RELATION)) and not self.templates:
            is_linked_data = tag.sort & IS_SCRIPT and holds(value_of(tag, b"type"), b"ld+json")
            self.read(tag)
        self.templates += tag.sort & IS_TEMPLATE != 0
        if stays_open and self.depth < MAX_OPEN:
            self.keys[self.depth], self.offsets[self.depth] = tag.key, tag.start
            self.depth += 1
        return is_linked_data

    cdef inline void end_tag(self, uint64_t key, int sort) noexcept:
        cdef int i = self.depth - 1
        if sort & IS_TEMPLATE and self.templates:
            self.templates -= 1
        while i >= 0 and i >= self.depth - 1 - MAX_UNCLOSED:
            if self.keys[i] == key:
                self.depth = i
                return
            i -= 1

    cdef int add(self, str name, Span value) except -1:
        cdef list values
        if value.start < value.end:
            values = self.values.setdefault(name, [])
            if len(values) < MAX_VALUES:
                values.append(between(value.start, value.end))
        return 0

    cdef int read(self, Tag *tag) except -1:
        cdef int known, i, kind = mentioned(tag, tag.start < self.byline_end)
        cdef Span value
        cdef list found
        if kind == OF_HEADLINE:
            self.byline_end = tag.start + BYLINE_BYTES
        if kind >= 0:
            found = self.mentions[kind]
            if len(found) < MAX_MENTIONS:
                found.append((*[self.offsets[i] for i in range(self.depth)], tag.start))
        if tag.sort & IS_META:
            known = (
                meta_name_in(value_of(tag, b"name")) or meta_name_in(value_of(tag, b"property"))
                or meta_name_in(value_of(tag, b"http-equiv"))
            )
            if known and not (
                self.depth and self.keys[self.depth - 1] == NOSCRIPT_KEY
                and META_NAMES[known - 1] == "refresh"
            ):
                self.add(META_NAMES[known - 1], value_of(tag, b"content"))
        elif tag.sort & IS_LINK and has_word(value_of(tag, b"rel"), b"canonical"):
            self.add(statements.CANONICAL, value_of(tag, b"href"))
        elif tag.sort & IS_BASE:
            self.add(statements.BASE, value_of(tag, b"href"))
        elif tag.sort & IS_HTML:
            value = value_of(tag, b"lang")
            if value.start == value.end:
                value = value_of(tag, b"xml:lang")
            self.add(statements.LANG, value)
        return 0

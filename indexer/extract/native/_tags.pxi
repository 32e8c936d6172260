# Reads one tag as the parser does.

cdef enum:
    ID = 2, NAMING = 15, STYLE = 16, HIDDEN = 32, HREF = 64, NUMBERING = 1920, VALUE = 2048
    WALKED = 4095, ITEM_PROPERTY = 8, RELATION = 4096
cdef enum:
    ATTRIBUTE_SLOTS = 256

cdef Words tag_names, attribute_names
cdef int MAX_NAMES = min(limits.MAX_NAMES, NAME_SLOTS // 2)
cdef int MAX_ATTRIBUTES_A_TAG = min(limits.MAX_ATTRIBUTES_A_TAG, ATTRIBUTE_SLOTS)

for number, word in enumerate(
    b"class id role itemprop style hidden href colspan rowspan start reversed value rel".split()
):
    add_words(&attribute_names, [word], 1 << number)


cdef struct Span:
    Bytes start
    Bytes end


cdef struct Attribute:
    Bytes name
    Bytes name_end
    Span value
    Bytes end
    int which


cdef struct Tag:
    Py_ssize_t start
    Bytes name_end
    Bytes end
    Span surplus  # The attributes past the limit.
    uint64_t key
    int sort, which
    Py_ssize_t count
    Attribute attributes[ATTRIBUTE_SLOTS + 1]


cdef struct Names:
    uint64_t keys[NAME_SLOTS]
    int count


cdef inline void count_name(Names *names, uint64_t key) noexcept:
    cdef size_t i = (key >> 40) % NAME_SLOTS
    while names.keys[i] != key and names.count <= MAX_NAMES:
        if not names.keys[i]:
            names.keys[i], names.count = key, names.count + 1
            return
        i = (i + 1) % NAME_SLOTS


cdef inline Bytes read_attribute(Attribute *found, Bytes at, Bytes end) noexcept:
    found.name = at
    at = found.name_end = up_to(at + 1, end, BLANK | SLASH | TAG_END | EQUALS)
    if end - at > 1 and memcmp(at, b'="', 2) == 0:
        found.value = Span(at + 2, find(at + 2, end, b'"'))
        return found.value.end + (found.value.end < end)
    at = past(at, end, BLANK)
    if at == end or at[0] != b"=":
        found.value = Span(found.name_end, found.name_end)
        return found.name_end
    at = past(at + 1, end, BLANK)
    if at < end and at[0] in b"\"'":
        found.value = Span(at + 1, find(at + 1, end, at[0]))
        return found.value.end + (found.value.end < end)
    found.value = Span(at, up_to(at, end, BLANK | TAG_END))
    return found.value.end


cdef inline void read_tag(Tag *tag, Bytes name, Bytes end, Names *names) noexcept:
    cdef Bytes at = up_to(name, end, BLANK | SLASH | TAG_END)
    cdef Attribute *each
    cdef uint64_t key
    tag.name_end, tag.key, tag.surplus = at, key_within(name, at, end, True), Span(at, at)
    tag.sort, tag.count, tag.which = slot_of_key(&tag_names, tag.key, False)[0], 0, 0
    count_name(names, tag.key)
    while at < end and at[0] != b">":
        at = past(at + (at[0] == b" "), end, BLANK | SLASH)
        if at == end or at[0] == b">":
            break
        each = tag.attributes + tag.count
        at = each.end = tag.surplus.end = read_attribute(each, at, end)
        if tag.count < MAX_ATTRIBUTES_A_TAG:
            key = key_within(each.name, each.name_end, end, True)
            each.which = slot_of_key(&attribute_names, key, False)[0]
            tag.count, tag.which, tag.surplus.start = tag.count + 1, tag.which | each.which, at
            # A name counts again as an attribute's.
            count_name(names, ~key)
    tag.end = at + (at < end)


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

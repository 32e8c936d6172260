# What an element's attributes say of its text. `marks_of` is the twin of `marks.marks_of`.

cdef Words name_words, traits

add_words(&traits, marks.TRAITS, True)
# A word's value is the number of its mark, counted from one.
for word, bits in marks.WORD_MARKS.items():
    add_words(&name_words, [word.encode()], bits.bit_length())


cdef uint64_t marks_of(Bytes at, Bytes end, Bytes readable) noexcept:
    cdef uint64_t key, found = 0
    cdef Bytes word, first = at
    while at < end:
        if not is_letter(at[0]):
            at += 1
            continue
        word, at = at, at + 1
        if word[0] <= 90 and not (at < end and 97 <= at[0] <= 122):
            while at < end and 65 <= at[0] <= 90:
                at += 1
        else:
            at = min(past_small_letters(at, readable), end)
        key = key_within(word, at, readable, True)
        if (
            at < end and at[0] in b"-_" and word[0] >= 97 and (word == first or (word - 1)[0] <= 32)
            and slot_of_key(&traits, key, False)[0]
        ):
            while at < end and at[0] > 32:
                at += 1
        else:
            found |= <uint64_t> 1 << slot_of_key(&name_words, key, False)[0] >> 1
    return found


cdef uint64_t known_names[KNOWN_NAMES]
cdef uint64_t marks_of_known[KNOWN_NAMES]


cdef inline uint64_t known_marks(Bytes at, Bytes end, Bytes readable) noexcept:
    """A page uses few class names many times, and a hash of one is quicker than its words."""
    cdef uint64_t key = key_within(at, end, readable, False)
    cdef Py_ssize_t place = key >> 32 & KNOWN_NAMES - 1
    if known_names[place] != key:
        known_names[place], marks_of_known[place] = key, marks_of(at, end, readable)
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
            if declares(at, end, b"display", b"none"):
                return True
            if declares(at, end, b"visibility", b"hidden"):
                return True
        at += 1
    return False


cdef bint contains(Bytes at, Bytes end, const char *word) noexcept:
    cdef Py_ssize_t length = strlen(word)
    while end - at >= length:
        if lower(at[0]) == word[0] and starts(at, end, word, length):
            return True
        at += 1
    return False


cdef inline bint strikes(Bytes style, Bytes end) noexcept:
    return contains(style, end, b"line-through")


cdef struct Attributes:
    uint64_t marks
    bint hidden, href, struck


cdef inline bint equal(Bytes text, size_t length, const char *word) noexcept:
    return length == strlen(word) and memcmp(text, word, length) == 0


cdef Attributes read_attributes(void *node) noexcept:
    cdef Attributes found = Attributes(0, False, False, False)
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
            found.marks |= known_marks(value, value + length, value + length)
        elif equal(name, size, b"style"):
            found.hidden |= hides(value, value + length)
            found.struck = strikes(value, value + length)
        elif equal(name, size, b"hidden"):
            found.hidden |= not equal(value, length, b"until-found")
        attribute = next_attribute(attribute)
    return found


cdef str attribute_of(void *node, const char *wanted):
    """None if the element has no such attribute."""
    cdef void *attribute = first_attribute(node)
    cdef size_t size = 0
    cdef Bytes text
    while attribute:
        text = attribute_name(attribute, &size)
        if equal(text, size, wanted):
            text = attribute_value(attribute, &size)
            return PyUnicode_DecodeUTF8(<const char *> text, size, "replace") if text else ""
        attribute = next_attribute(attribute)
    return None

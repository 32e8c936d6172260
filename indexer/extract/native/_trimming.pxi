# The twin of `trimming.trim`.

cdef enum:
    ATTRIBUTE_SLOTS = 256

cdef Words tag_names
cdef int MAX_TAGS = limits.MAX_TAGS, MAX_NAMES = min(limits.MAX_NAMES, NAME_SLOTS // 2)
cdef int MAX_ATTRIBUTES = limits.MAX_ATTRIBUTES
cdef int MAX_ATTRIBUTES_A_TAG = min(limits.MAX_ATTRIBUTES_A_TAG, ATTRIBUTE_SLOTS)
cdef int MAX_ROOT_TAGS = limits.MAX_ROOT_TAGS, NODE_BYTES = trimming.NODE_BYTES

add_words(&tag_names, trimming.FORMATTING, FORMATTING)
add_words(&tag_names, trimming.RAW_TEXT, RAW_TEXT)
add_words(&tag_names, trimming.HIDING, HIDING)
add_words(&tag_names, trimming.ROOTS, ROOT)
add_words(&tag_names, trimming.VOID, VOID)
add_words(&tag_names, trimming.FOREIGN, FOREIGN)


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


include "_statements.pxi"


def trim(bytes markup not None):
    cdef Bytes first = markup, at = first, kept_to = first, last = at + len(markup), end = last
    cdef Bytes opening, name, name_end, allowed_end, attributes_end, text_end
    cdef long long tags = 0, attributes = 0, depth = 0, unclosed = 0, nesting = 0, copies = 0
    cdef long long roots = 0, heaviest = 0, drawings = 0, links = 0
    cdef Py_ssize_t length, own
    cdef bint slash, is_doubtful = False, is_linked_data = False
    cdef int sort
    cdef uint64_t key
    cdef Names names
    cdef Attribute[ATTRIBUTE_SLOTS] own_attributes
    cdef Tag tag
    cdef Gatherer gatherer = Gatherer.__new__(Gatherer)
    tag.attributes = own_attributes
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
        length, own, tag.may_mention = at - name, 0, False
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
                own_attributes[own] = Attribute(at, name_end, attributes_end)
                tag.may_mention |= may_mention(at, name_end)
                own, allowed_end = own + 1, attributes_end
                count_name(&names, exact_key(at, name_end))
            at = attributes_end
        at += at < end
        attributes += own
        sort = slot_of_key(&tag_names, key, False)[0]
        roots += sort & ROOT != 0
        if (sort & ROOT and roots > MAX_ROOT_TAGS and own) or (
            not slash and sort & HIDING and memcmp(at - 2, b"/>", 2) == 0
            and not is_end_tag(find(at, last, b"<"), last, name, length)
        ):
            kept.append(between(kept_to, opening))
            kept_to = at
            continue
        if allowed_end != attributes_end:
            kept.append(between(kept_to, allowed_end))
            kept_to = attributes_end
        if slash:
            gatherer.end_tag(key, sort)
        else:
            tag.start, tag.key, tag.sort, tag.count = opening - first, key, sort, own
            is_linked_data = gatherer.start_tag(
                &tag, not sort & VOID and memcmp(at - 2, b"/>", 2) != 0
            )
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
            if is_linked_data and not drawings:
                gatherer.add(statements.LINKED_DATA, Span(at, text_end))
            if drawings:
                end, is_doubtful = text_end, True
            else:
                at = text_end
    is_cut = end < last
    if kept or is_cut:
        markup = b"".join([*kept, between(kept_to, end)])
    stated = statements.Statements(gatherer.values, gatherer.mentions)
    return trimming.Trimmed(markup, nesting, copies, is_cut, names.count > MAX_NAMES, stated)

# Leaves out the markup that can change no text field, which is most of what Lexbor would work on.
# There is no twin: without this pass the fields are the same.

cdef enum:
    UNSEEN_TEXT = 1, KEPT_TEXT = 2, OTHER_RULES = 4, WHOLE_TAG = 8, META = 16, ENDS_MARKUP = 32
cdef enum:
    NAMING = 15, STYLE = 16, HIDDEN = 32, HREF = 64

cdef Words slimmed_tags, read_names

add_words(&slimmed_tags, b"script style".split(), UNSEEN_TEXT)
add_words(&slimmed_tags, b"iframe noembed noframes textarea title xmp".split(), KEPT_TEXT)
# In these, a style element need not be raw text.
add_words(&slimmed_tags, b"math select svg".split(), OTHER_RULES)
# The parser itself looks at the attributes of these.
add_words(&slimmed_tags, {*trimming.FORMATTING, *trimming.ROOTS} - {b"a"}, WHOLE_TAG)
add_words(&slimmed_tags, b"annotation-xml input".split(), WHOLE_TAG)
add_words(&slimmed_tags, [b"meta"], META)
add_words(&slimmed_tags, [b"plaintext"], ENDS_MARKUP)
for number, word in enumerate(b"class id role itemprop style hidden href".split()):
    add_words(&read_names, [word], 1 << number)


cdef inline unsigned char *put(unsigned char *out, Bytes start, Bytes end) noexcept:
    memcpy(out, start, end - start)
    return out + (end - start)


cdef inline bint ends_name(unsigned char c) noexcept:
    return (is_space(c) and c != 11) or c in b"/>"


cdef bint holds(Bytes at, Bytes end, const char *word) noexcept:
    cdef Py_ssize_t length = strlen(word)
    while at < end:
        if lower(at[0]) == word[0] and starts(at, end, word, length):
            return True
        at += 1
    return False


cdef inline bint matters(int which, Bytes value, Bytes end) noexcept:
    if which == HIDDEN or find(value, end, b"&") < end or find(value, end, 0) < end:
        return True
    return hides(value, end) if which == STYLE else marks_of(value, end) != 0


cdef Bytes put_attributes(Bytes at, Bytes end, unsigned char **out) noexcept:
    """Writes those that the walk reads, and the tag's end. NULL if the tag has none."""
    cdef Bytes name, name_end, value, value_end, attributes_end = at
    cdef int which, seen = 0
    cdef bint has_written = False
    while True:
        while at < end and at[0] != b">" and ends_name(at[0]):
            at += 1
        if at == end:
            return NULL
        if at[0] == b">":
            break
        name = at
        at += 1
        while at < end and not (ends_name(at[0]) or at[0] == b"="):
            at += 1
        name_end = value = value_end = attributes_end = at
        while at < end and at[0] not in b"/>" and ends_name(at[0]):
            at += 1
        if at < end and at[0] == b"=":
            at += 1
            while at < end and at[0] not in b"/>" and ends_name(at[0]):
                at += 1
            if at < end and at[0] in b"\"'":
                value, value_end = at + 1, find(at + 1, end, at[0])
                at = value_end + (value_end < end)
            else:
                value = at
                while at < end and (at[0] == b"/" or not ends_name(at[0])):
                    at += 1
                value_end = at
            attributes_end = at
        which = slot(&read_names, name, name_end - name, False)[0] if name_end - name <= 8 else 0
        # Of two with one name, the first counts.
        if which & ~seen and (which == HREF or matters(which, value, value_end)):
            out[0][0] = b" "
            out[0] = put(out[0] + 1, name, name_end if which == HREF else attributes_end)
            has_written = True
        seen |= which
    if at > attributes_end and (at - 1)[0] == b"/":
        out[0][0], out[0][has_written] = b" ", b"/"
        out[0] += 1 + has_written
    out[0][0] = b">"
    out[0] += 1
    return at + 1


cdef Bytes end_of_raw_text(Bytes at, Bytes end, Bytes name, Py_ssize_t length) noexcept:
    """NULL where that is in doubt: in a script, a comment around a script hides the end tag."""
    cdef bint in_comment = False
    while True:
        at = find(at, end, b"<")
        if end - at <= length + 2:
            return NULL
        if is_end_tag(at, end, name, length) and ends_name(at[length + 2]):
            return at
        if in_comment and starts(at, end, b"<script", 7):
            return NULL
        in_comment |= starts(at, end, b"<!--", 4)
        at += 1


cdef unsigned char *put_slimmed(Bytes at, Bytes end, unsigned char *out) noexcept:
    cdef Bytes opening, name, tag_end, text_end
    cdef unsigned char *tag
    cdef Py_ssize_t length
    cdef int sort, under_other_rules = 0
    cdef bint slash
    while True:
        opening = find(at, end, b"<")
        if end - opening < 3:
            break
        out, at = put(out, at, opening), opening
        slash = at[1] == b"/"
        name = at + 1 + slash
        if not is_letter(name[0]):
            if starts(at, end, b"<!--", 4):
                memcpy(out, b"<!>", 3)
                out, at = out + 3, past_comment(at, end)
            elif starts(at, end, b"<![CDATA[", 9) and under_other_rules:
                break
            else:
                tag_end = find(at, end, b">") if at[1] in b"/!?" else at + 1
                out, at = put(out, at, tag_end), tag_end
            continue
        tag_end = name
        while tag_end < end and not ends_name(tag_end[0]):
            tag_end += 1
        length, tag = tag_end - name, out
        out = put(out, at, tag_end)
        tag_end = put_attributes(tag_end, end, &out)
        if not tag_end:
            out = tag
            break
        sort = slot(&slimmed_tags, name, length, False)[0]
        if sort & WHOLE_TAG or sort & META and (
            holds(at, tag_end, b"description")
            or holds(at, tag_end, b"keywords")
            or holds(at, tag_end, b"title")
        ):
            out = put(tag, at, tag_end)
        at = tag_end
        if sort & OTHER_RULES:
            under_other_rules = max(0, under_other_rules - 1) if slash else under_other_rules + 1
        if slash or not sort & (UNSEEN_TEXT | KEPT_TEXT | ENDS_MARKUP):
            continue
        text_end = NULL if sort & ENDS_MARKUP else end_of_raw_text(at, end, name, length)
        # With tags in it, such an element may end elsewhere.
        if not text_end or under_other_rules and find(at, text_end, b"<") < text_end:
            break
        if sort & KEPT_TEXT or under_other_rules:
            out = put(out, at, text_end)
        at = text_end
    return put(out, at, end)


def slim(bytes markup not None):
    cdef Bytes start = markup
    # A tag grows by at most a space for each attribute, and one before its slash.
    cdef unsigned char *out = <unsigned char *> malloc(2 * len(markup) + 16)
    if not out:
        raise MemoryError
    try:
        return between(out, put_slimmed(start, start + len(markup), out))
    finally:
        free(out)

# Leaves out the markup that can change no text field, which is most of what Lexbor would work on.
# There is no twin: without this pass the fields are the same.

cdef enum:
    UNSEEN_TEXT = 1, KEPT_TEXT = 2, OTHER_RULES = 4, WHOLE_TAG = 8, FORMULA_SOURCE = 16
    ENDS_MARKUP = 32, OPENS_BLOCK = 64, KEEPS_SPACES = 128, UNSEEN_VOID = 256, SHAPE = 512
cdef enum:
    ID = 2, NAMING = 15, STYLE = 16, HIDDEN = 32, HREF = 64, NUMBERING = 1920
    VALUE = 2048

cdef Words slimmed_tags, read_names
cdef unsigned char name_ends[256]
cdef unsigned char is_no_space[256]

add_words(&slimmed_tags, b"script style".split(), UNSEEN_TEXT)
add_words(&slimmed_tags, b"iframe noembed noframes textarea title xmp".split(), KEPT_TEXT)
# In these, a style element need not be raw text.
add_words(&slimmed_tags, b"math select svg".split(), OTHER_RULES)
# The parser itself looks at the attributes of these.
add_words(&slimmed_tags, {*trimming.FORMATTING, *trimming.ROOTS} - {b"a"}, WHOLE_TAG)
add_words(&slimmed_tags, b"annotation-xml input".split(), WHOLE_TAG)
# The walk reads more of these.
add_words(&slimmed_tags, b"pre table template".split(), WHOLE_TAG)
add_words(&slimmed_tags, [b"script"], FORMULA_SOURCE)
add_words(&slimmed_tags, [b"plaintext"], ENDS_MARKUP)
add_words(&slimmed_tags, b"article div h1 h2 h3 h4 li nav ol p section ul".split(), OPENS_BLOCK)
add_words(&slimmed_tags, b"aside dd dl dt figure footer h5 h6 header main".split(), OPENS_BLOCK)
add_words(&slimmed_tags, b"listing pre".split(), KEEPS_SPACES)
add_words(&slimmed_tags, b"link meta".split(), UNSEEN_VOID)
add_words(&slimmed_tags, b"circle clippath defs ellipse g line lineargradient".split(), SHAPE)
add_words(&slimmed_tags, b"mask path polygon polyline rect stop symbol use".split(), SHAPE)
for word in " \t\n\f\r/>":
    name_ends[ord(word)] = True
is_no_space[:] = [chr(byte) not in " \t\n\r" for byte in range(256)]
for number, word in enumerate(
    b"class id role itemprop style hidden href colspan rowspan start reversed value".split()
):
    add_words(&read_names, [word], 1 << number)

# The shortest word for each mark, so that no tag grows by more than a separator for each word.
cdef list mark_words = [b""] * len(marks.MARKS)
for word in sorted(marks.WORD_MARKS, key=len, reverse=True):
    mark_words[marks.WORD_MARKS[word].bit_length() - 1] = word.encode()


cdef inline unsigned char *put(unsigned char *out, Bytes start, Bytes end) noexcept:
    memcpy(out, start, end - start)
    return out + (end - start)


cdef inline bint ends_name(unsigned char c) noexcept:
    return name_ends[c]


cdef inline bint may_be_formula(Bytes tag, Bytes end) noexcept:
    while True:
        tag = find(tag + 1, end, b"/")
        if tag == end or starts(tag, end, b"/tex", 4):
            return tag < end


cdef inline bint is_changed_by_parser(Bytes value, Bytes end) noexcept:
    """It replaces entities and NULs."""
    return find(value, end, b"&") < end or find(value, end, 0) < end


cdef inline unsigned char *put_marks(unsigned char *out, uint64_t found) noexcept:
    """Writes a value that has just these marks."""
    cdef unsigned char separator = b"="
    cdef Py_ssize_t mark = 0
    cdef Bytes word
    while found:
        if found & 1:
            word = <bytes> mark_words[mark]
            out[0], separator = separator, b"-"
            out = put(out + 1, word, word + strlen(<const char *> word))
        found, mark = found >> 1, mark + 1
    return out


cdef Bytes put_attributes(
    Bytes at, Bytes end, bint is_item, unsigned char **out, bint *may_hide
) noexcept:
    """Writes what the walk reads of them, and the tag's end. NULL if the tag has none."""
    cdef Bytes name, name_end, value, value_end, attributes_end = at
    cdef Bytes marked = NULL, marked_end = NULL
    cdef int which, seen = 0
    cdef uint64_t found = 0, own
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
        which = 0
        if name_end - name <= 8 and lower(name[0]) in b"chirsv":
            which = slot(&read_names, name, name_end - name, False)[0]
        # Of two with one name, the first counts.
        which, seen = which & ~seen, seen | which
        if not which:
            continue
        if (
            which & (HREF | HIDDEN | NUMBERING)
            or (which == STYLE and (hides(value, value_end) or strikes(value, value_end)))
            or (which == VALUE and is_item)
            or (which == ID and starts(value, value_end, b"S:", 2))
            or is_changed_by_parser(value, value_end)
        ):
            out[0][0] = b" "
            out[0] = put(out[0] + 1, name, name_end if which == HREF else attributes_end)
            has_written = True
            may_hide[0] |= which & (STYLE | HIDDEN) != 0
        elif which & NAMING:
            own = known_marks(value, value_end)
            if own:
                found, marked, marked_end = found | own, name, name_end
    # One short attribute stands for all classes, ids and roles.
    if found:
        out[0][0], has_written = b" ", True
        out[0] = put_marks(put(out[0] + 1, marked, marked_end), found)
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


cdef inline bint is_blank(Bytes at, Bytes end) noexcept:
    while at < end and at[0] in b" \n\t\r":
        at += 1
    return at == end


cdef inline bint leads_to_tag(Bytes at, Bytes end) noexcept:
    cdef Bytes tag = find(at, end, b"<")
    return end - tag > 2 and is_blank(at, tag) and (is_letter(tag[1]) or tag[1] in b"/!")


cdef inline unsigned char *without_blanks(unsigned char *run, Bytes tag, Bytes end) noexcept:
    """Takes end tags and blanks up to `tag`, and moves the rest up."""
    cdef Bytes at = run
    while at < tag:
        run[0] = at[0]
        run += at[0] > 32
        at += 1
    memmove(run, tag, end - tag)
    return run + (end - tag)


cdef unsigned char *put_slimmed(Bytes at, Bytes end, unsigned char *out) noexcept:
    cdef Bytes opening, name, tag_end, text_end
    cdef unsigned char *tag
    cdef unsigned char *run = out  # From here on, only blanks and end tags have been written.
    cdef Py_ssize_t length
    cdef int sort, under_other_rules = 0, keeps_spaces = 0
    cdef int[7] opened = [0, 0, 0, 0, 0, 0, 0]  # Of svg, math and select, by the name's length.
    cdef bint slash, may_hide, is_item, begins_block = False, is_plain
    cdef bint in_shapes = False  # In a drawing that has had nothing else.
    while True:
        opening = find(at, end, b"<")
        while end - opening > 1 and not (is_letter(opening[1]) or opening[1] in b"/!?"):
            opening = find(opening + 1, end, b"<")
        if end - opening < 3:
            break
        # Half of a page's nodes are blanks at the edges of blocks.
        is_plain = not (keeps_spaces or under_other_rules)
        if not is_blank(at, opening):
            run = out = put(out, at, opening)
            is_plain = begins_block = False
        elif not begins_block:
            out = put(out, at, opening)
        at, slash = opening, opening[1] == b"/"
        name = at + 1 + slash
        if not is_letter(name[0]):
            if starts(at, end, b"<!--", 4):
                if starts(at + 4, end, b"!", 1) or starts(at + 4, end, b"-!", 2):
                    break  # These dashes cannot also close it.
                at = past_comment(at, end)
                # React's comments mark what a streamed part replaces.
                if starts(opening, at, b"<!--$", 5) or starts(opening, at, b"<!--/$", 6):
                    run = out = put(out, opening, at)
                # Beside text, an empty one keeps two halves of an entity or a character apart.
                elif not (is_plain and leads_to_tag(at, end)):
                    memcpy(out, b"<!>", 3)
                    run = out = out + 3
                continue
            if starts(at, end, b"<![CDATA[", 9):
                break
            tag_end = find(at, end, b">")
            tag_end += tag_end < end
            run = out = put(out, at, tag_end)
            at, begins_block = tag_end, False
            continue
        tag_end = name
        while tag_end < end and not ends_name(tag_end[0]):
            tag_end += 1
        length, tag, may_hide = tag_end - name, out, False
        out = put(out, at, tag_end)
        is_item = length == 2 and starts(name, end, b"li", 2)
        tag_end = put_attributes(tag_end, end, is_item, &out, &may_hide)
        if not tag_end:
            out = tag
            break
        sort = slot(&slimmed_tags, name, length, False)[0]
        if in_shapes and sort & SHAPE:
            at, run, out = tag_end, tag, tag
            continue
        in_shapes = (
            sort & OTHER_RULES and length == 3 and not (slash or under_other_rules)
            and (tag_end - 2)[0] != b"/"
        )
        if tag_end - name > length + 1 and (
            sort & WHOLE_TAG or sort & FORMULA_SOURCE and may_be_formula(at, tag_end)
        ):
            run = out = put(tag, at, tag_end)
        elif sort & UNSEEN_VOID and is_plain and leads_to_tag(tag_end, end):
            at, out = tag_end, tag
            continue
        elif sort & UNSEEN_TEXT and is_plain and not slash:
            text_end = end_of_raw_text(tag_end, end, name, length)
            text_end = text_end + length + 2 if text_end else NULL
            if text_end and text_end[0] == b">" and leads_to_tag(text_end + 1, end):
                at, out = text_end + 1, tag
                continue
        at, begins_block = tag_end, False
        if sort & OTHER_RULES:
            opened[length] = max(0, opened[length] - 1) if slash else opened[length] + 1
            under_other_rules = opened[3] + opened[4] + opened[6]
        if sort & KEEPS_SPACES:
            keeps_spaces = max(0, keeps_spaces - 1) if slash else keeps_spaces + 1
        if slash:
            if out - tag > length + 3 or sort & (OTHER_RULES | KEEPS_SPACES):
                run = out
            continue
        if sort & OPENS_BLOCK and not (may_hide or keeps_spaces or under_other_rules):
            out, begins_block = without_blanks(run, tag, out), True
        run = out
        if not sort & (UNSEEN_TEXT | KEPT_TEXT | ENDS_MARKUP):
            continue
        text_end = NULL if sort & ENDS_MARKUP else end_of_raw_text(at, end, name, length)
        # With tags in it, such an element may end elsewhere.
        if not text_end or under_other_rules and find(at, text_end, b"<") < text_end:
            break
        if sort & KEPT_TEXT or under_other_rules:
            run = out = put(out, at, text_end)
        at = text_end
    return put(out, at, end)


def slim(bytes markup not None):
    cdef Bytes start = markup
    # A tag grows by at most a space for each attribute and word, and one before its slash.
    cdef unsigned char *out = <unsigned char *> malloc(2 * len(markup) + 16)
    if not out:
        raise MemoryError
    try:
        return between(out, put_slimmed(start, start + len(markup), out))
    finally:
        free(out)


def without_spaces(bytes text not None):
    """`bytes.translate` guesses wrongly at every space whether it copies the next byte."""
    cdef Bytes at = text
    cdef Bytes end = at + len(text)
    cdef unsigned char *start = <unsigned char *> malloc(len(text) + 1)
    cdef unsigned char *out = start
    if not start:
        raise MemoryError
    while at < end:
        out[0] = at[0]
        out += is_no_space[at[0]]
        at += 1
    try:
        return between(start, out)
    finally:
        free(start)

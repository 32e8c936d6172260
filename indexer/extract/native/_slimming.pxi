# Leaves out the markup that can change no text field, which is most of what Lexbor would work on.
# `trim` hands over each tag as it reads it. There is no twin: without this the fields are the same.

cdef enum:
    # These follow the sorts of tags that state something.
    UNSEEN_TEXT = 1 << 17, KEPT_TEXT = 1 << 18, OTHER_RULES = 1 << 19, WHOLE_TAG = 1 << 20
    FORMULA_SOURCE = 1 << 21, ENDS_MARKUP = 1 << 22, OPENS_BLOCK = 1 << 23, KEEPS_SPACES = 1 << 24
    UNSEEN_VOID = 1 << 25, SHAPE = 1 << 26, LIST_ITEM = 1 << 27

add_words(&tag_names, b"script style".split(), UNSEEN_TEXT)
add_words(&tag_names, b"iframe noembed noframes textarea title xmp".split(), KEPT_TEXT)
# In these, a style element need not be raw text.
add_words(&tag_names, b"math select svg".split(), OTHER_RULES)
# The parser itself looks at the attributes of these.
add_words(&tag_names, {*trimming.FORMATTING, *trimming.ROOTS} - {b"a"}, WHOLE_TAG)
add_words(&tag_names, b"annotation-xml input".split(), WHOLE_TAG)
# The walk reads more of these.
add_words(&tag_names, b"listing plaintext pre table template xmp".split(), WHOLE_TAG)
add_words(&tag_names, [b"script"], FORMULA_SOURCE)
add_words(&tag_names, [b"li"], LIST_ITEM)
add_words(&tag_names, [b"plaintext"], ENDS_MARKUP)
add_words(&tag_names, b"article div h1 h2 h3 h4 li nav ol p section ul".split(), OPENS_BLOCK)
add_words(&tag_names, b"aside dd dl dt figure footer h5 h6 header main".split(), OPENS_BLOCK)
add_words(&tag_names, b"listing pre".split(), KEEPS_SPACES)
add_words(&tag_names, b"link meta".split(), UNSEEN_VOID)
add_words(&tag_names, b"circle clippath defs ellipse g line lineargradient".split(), SHAPE)
add_words(&tag_names, b"mask path polygon polyline rect stop symbol use".split(), SHAPE)

# The shortest word for each mark, so that no tag grows by more than a separator for each word.
cdef unsigned char mark_words[64][32]
cdef int mark_lengths[64]
for word in sorted(marks.WORD_MARKS, key=len, reverse=True):
    number, word = marks.WORD_MARKS[word].bit_length() - 1, word.encode()
    mark_words[number], mark_lengths[number] = word.ljust(32), len(word)


cdef inline bint may_be_formula(Bytes tag, Bytes end) noexcept:
    while True:
        tag = find(tag + 1, end, b"/")
        if tag == end or starts(tag, end, b"/tex", 4):
            return tag < end


cdef inline bint is_changed_by_parser(Bytes value, Bytes stop, Bytes end) noexcept:
    """It replaces entities and NULs."""
    return find_either(value, stop + min(end - stop, 64), b"&", 0) < stop


cdef inline unsigned char *put_marks(unsigned char *out, uint64_t found) noexcept:
    """Writes a value that has just these marks."""
    cdef unsigned char separator = b"="
    cdef int mark
    cdef Bytes word
    while found:
        mark, found = lowest_bit(found), found & (found - 1)
        word, out[0], separator = mark_words[mark], separator, b"-"
        out = put(out + 1, word, word + mark_lengths[mark], word + 32)
    return out


cdef inline unsigned char *put_attributes(
    unsigned char *out, const Tag *tag, Bytes end, bint *may_hide
) noexcept:
    """Writes what the walk reads of them, and the tag's end."""
    cdef const Attribute *each = tag.attributes
    cdef const Attribute *marked = NULL
    cdef Bytes value, value_end, attributes_end = tag.name_end
    cdef unsigned char *start = out
    cdef int which, seen = 0
    cdef uint64_t found = 0, own
    cdef Py_ssize_t i
    for i in range(tag.count):
        each = tag.attributes + i
        value, value_end, attributes_end = each.value.start, each.value.end, each.end
        # Of two with one name, the first counts.
        which, seen = each.which & WALKED & ~seen, seen | each.which
        if not which:
            continue
        if (
            which & (HREF | HIDDEN | NUMBERING)
            or (which == STYLE and (hides(value, value_end) or strikes(value, value_end)))
            or (which == VALUE and tag.sort & LIST_ITEM)
            or (which == ID and starts(value, value_end, b"S:", 2))
            or is_changed_by_parser(value, value_end, end)
        ):
            out[0] = b" "
            out = put(out + 1, each.name, each.name_end if which == HREF else each.end, end)
            may_hide[0] |= which & (STYLE | HIDDEN) != 0
        elif which & NAMING:
            own = known_marks(value, value_end, end)
            found, marked = found | own, each if own else marked
    # One short attribute stands for all classes, ids and roles.
    if found:
        out[0] = b" "
        out = put_marks(put(out + 1, marked.name, marked.name_end, end), found)
    if tag.end - 1 > attributes_end and (tag.end - 2)[0] == b"/":
        out[0] = b" "
        out += out > start
        out[0], out = b"/", out + 1
    out[0] = b">"
    return out + 1


cdef Bytes end_of_raw_text(Bytes at, Bytes end, Bytes name, Py_ssize_t length) noexcept:
    """NULL where that is in doubt: in a script, a comment around a script hides the end tag."""
    cdef bint in_comment = False
    while True:
        at = find(at, end, b"<") if in_comment else find_end_tag_or_comment(at, end)
        if end - at <= length + 2:
            return NULL
        if is_end_tag(at, end, name, length) and delimiters[at[length + 2]] & (BLANK | SLASH | TAG_END):
            return at
        if in_comment and starts(at, end, b"<script", 7):
            return NULL
        in_comment |= starts(at, end, b"<!--", 4)
        at += 1


cdef inline bint leads_to_tag(Bytes at, Bytes end) noexcept:
    at = past_blanks(at, end)
    return end - at > 2 and at[0] == b"<" and (is_letter(at[1]) or at[1] in b"/!")


cdef inline unsigned char *without_blanks(unsigned char *run, Bytes tag, Bytes end) noexcept:
    """Takes end tags and blanks up to `tag`, and moves the rest up."""
    cdef Bytes at = run
    while at < tag:
        run[0] = at[0]
        run += at[0] > 32
        at += 1
    memmove(run, tag, end - tag)
    return run + (end - tag)


@cython.final
cdef class Slimmer:
    cdef Bytes at, end  # What lies before `at` has been written or left out.
    cdef unsigned char *start
    cdef unsigned char *out
    cdef unsigned char *run  # From here on, only blanks and end tags have been written.
    cdef int under_other_rules, keeps_spaces
    cdef int[7] opened  # Of svg, math and select, by the name's length.
    cdef bint begins_block, is_plain
    cdef bint in_shapes  # In a drawing that has had nothing else.
    cdef bint is_on  # Where the parser may read the markup otherwise than `trim`, the rest stays.

    cdef int begin(self, Bytes at, Bytes end) except -1:
        # A tag grows by at most a space for each attribute and word, and one before its slash.
        self.start = self.out = self.run = <unsigned char *> malloc(2 * (end - at) + 64)
        if not self.start:
            raise MemoryError
        self.at, self.end, self.is_on = at, end, True
        return 0

    def __dealloc__(self):
        free(self.start)

    cdef bytes done(self):
        return between(self.start, put(self.out, self.at, self.end, self.end))

    cdef inline void keep_to(self, Bytes stop) noexcept:
        self.run = self.out = put(self.out, self.at, stop, self.end)
        self.at = stop

    cdef inline void put_text(self, Bytes opening) noexcept:
        """Half of a page's nodes are blanks at the edges of blocks."""
        self.is_plain = not (self.keeps_spaces or self.under_other_rules)
        if past_blanks(self.at, self.end) < opening:
            self.keep_to(opening)
            self.is_plain = self.begins_block = False
        elif not self.begins_block:
            self.out = put(self.out, self.at, opening, self.end)
        self.at = opening

    cdef void put_comment(self, Bytes opening, Bytes stop) noexcept:
        """Or a doctype, or whatever else begins like a tag and is none."""
        cdef Bytes end = self.end
        if (
            opening < self.at or stop == end or starts(opening, end, b"<![CDATA[", 9)
            # These dashes cannot also close it.
            or starts(opening, end, b"<!--!", 5) or starts(opening, end, b"<!---!", 6)
        ):
            self.is_on = False
            return
        self.put_text(opening)
        if not starts(opening, end, b"<!--", 4):
            self.keep_to(stop + 1)
            self.begins_block = False
        # React's comments mark what a streamed part replaces.
        elif starts(opening, stop, b"<!--$", 5) or starts(opening, stop, b"<!--/$", 6):
            self.keep_to(stop)
        else:
            self.at = stop
            # Beside text, an empty one keeps two halves of an entity or a character apart.
            if not (self.is_plain and leads_to_tag(stop, end)):
                memcpy(self.out, b"<!>", 3)
                self.run = self.out = self.out + 3

    cdef inline void put_tag(self, Bytes opening, const Tag *tag, bint slash) noexcept:
        if opening < self.at or tag.end == self.end:
            # The end tag of a script has been left out with it.
            self.is_on = opening < self.at and slash and tag.end == self.at
            return
        self.put_text(opening)
        cdef int sort = tag.sort
        cdef Bytes name = opening + 1 + slash, end = self.end
        cdef Py_ssize_t length = tag.name_end - name
        cdef unsigned char *written = self.out
        cdef bint may_hide = False
        if self.in_shapes and sort & SHAPE:
            self.at, self.run = tag.end, written
            return
        self.in_shapes = (
            sort & OTHER_RULES and length == 3 and not (slash or self.under_other_rules)
            and (tag.end - 2)[0] != b"/"
        )
        self.at = tag.end
        if tag.end > tag.name_end + 1 and (
            sort & WHOLE_TAG or sort & FORMULA_SOURCE and may_be_formula(opening, tag.end)
        ):
            self.run = self.out = put(written, opening, tag.end, end)
        elif sort & (UNSEEN_VOID | UNSEEN_TEXT) and self.leaves_out(name, length, sort, slash):
            return
        else:
            self.out = put_attributes(put(written, opening, tag.name_end, end), tag, end, &may_hide)
        self.begins_block = False
        if sort & (OTHER_RULES | KEEPS_SPACES):
            self.count_open(sort, length, -1 if slash else 1)
        if slash:
            if self.out - written > length + 3 or sort & (OTHER_RULES | KEEPS_SPACES):
                self.run = self.out
            return
        if sort & OPENS_BLOCK and not (may_hide or self.keeps_spaces or self.under_other_rules):
            self.out, self.begins_block = without_blanks(self.run, written, self.out), True
        self.run = self.out
        if sort & (UNSEEN_TEXT | KEPT_TEXT | ENDS_MARKUP):
            self.put_raw_text(name, length, sort)

    cdef bint leaves_out(self, Bytes name, Py_ssize_t length, int sort, bint slash) noexcept:
        """Passes over a whole element that shows nothing, if it stands between two tags."""
        cdef Bytes after = self.at
        if not self.is_plain or sort & UNSEEN_TEXT and slash:
            return False
        if sort & UNSEEN_TEXT:
            after = end_of_raw_text(after, self.end, name, length)
            if not after or after[length + 2] != b">":
                return False
            after += length + 3
        if not leads_to_tag(after, self.end):
            return False
        self.at = after
        return True

    cdef void count_open(self, int sort, Py_ssize_t length, int change) noexcept:
        if sort & KEEPS_SPACES:
            self.keeps_spaces = max(0, self.keeps_spaces + change)
        else:
            self.opened[length] = max(0, self.opened[length] + change)
            self.under_other_rules = self.opened[3] + self.opened[4] + self.opened[6]

    cdef void put_raw_text(self, Bytes name, Py_ssize_t length, int sort) noexcept:
        cdef Bytes stop = end_of_raw_text(self.at, self.end, name, length)
        # With tags in it, such an element may end elsewhere.
        if (
            not stop or sort & ENDS_MARKUP
            or self.under_other_rules and find(self.at, stop, b"<") < stop
        ):
            self.is_on = False
        elif sort & KEPT_TEXT or self.under_other_rules:
            self.keep_to(stop)
        else:
            self.at = stop

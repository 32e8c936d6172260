# The twin of `trimming.trim`.

cdef int MAX_TAGS = limits.MAX_TAGS, MAX_ATTRIBUTES = limits.MAX_ATTRIBUTES
cdef int MAX_ROOT_TAGS = limits.MAX_ROOT_TAGS, NODE_BYTES = trimming.NODE_BYTES

add_words(&tag_names, trimming.FORMATTING, FORMATTING)
add_words(&tag_names, trimming.RAW_TEXT, RAW_TEXT)
add_words(&tag_names, trimming.HIDING, HIDING)
add_words(&tag_names, trimming.ROOTS, ROOT)
add_words(&tag_names, trimming.VOID, VOID)
add_words(&tag_names, trimming.FOREIGN, FOREIGN)


def trim(bytes markup not None, bint slims=False):
    cdef Bytes first = markup, at = first, kept_to = first, last = at + len(markup), end = last
    cdef Bytes opening, name, text_end
    cdef long long tags = 0, attributes = 0, depth = 0, unclosed = 0, nesting = 0, copies = 0
    cdef long long roots = 0, heaviest = 0, drawings = 0, links = 0
    cdef Py_ssize_t length, own
    cdef bint slash, is_doubtful = False, is_linked_data = False
    cdef int sort
    cdef uint64_t key
    cdef Names names
    cdef Tag tag
    cdef Gatherer gatherer = Gatherer.__new__(Gatherer)
    cdef Slimmer slimmer = Slimmer.__new__(Slimmer)
    if slims:
        slimmer.begin(first, last)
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
                    count_name(&names, key_within(opening, at, last, False))
            if slimmer.is_on:
                slimmer.put_comment(opening, at)
            continue
        read_tag(&tag, name, end, &names)
        at, length, own, key, sort = tag.end, tag.name_end - name, tag.count, tag.key, tag.sort
        attributes += own
        roots += sort & ROOT != 0
        if (sort & ROOT and roots > MAX_ROOT_TAGS and own) or (
            not slash and sort & HIDING and memcmp(at - 2, b"/>", 2) == 0
            and not is_end_tag(find(at, last, b"<"), last, name, length)
        ):
            kept.append(between(kept_to, opening))
            kept_to = at
            continue
        if tag.surplus.start != tag.surplus.end:
            kept.append(between(kept_to, tag.surplus.start))
            kept_to = tag.surplus.end
        if slimmer.is_on:
            slimmer.put_tag(opening, &tag, slash)
        if slash:
            gatherer.end_tag(key, sort)
        else:
            tag.start = opening - first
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
            text_end = find_end_tag_or_comment(at, end)
            while text_end < end and not is_end_tag(text_end, end, name, length):
                text_end = find_end_tag_or_comment(text_end + 1, end)
            if is_linked_data and not drawings:
                gatherer.add(statements.LINKED_DATA, Span(at, text_end))
            if drawings:
                end, is_doubtful = text_end, True
            else:
                at = text_end
    is_cut = end < last
    slimmed = slimmer.done() if slims and not (kept or is_cut) else None
    if kept or is_cut:
        markup = b"".join([*kept, between(kept_to, end)])
    stated = statements.Statements(gatherer.values, gatherer.mentions)
    has_many_names = names.count > MAX_NAMES
    return trimming.Trimmed(markup, nesting, copies, is_cut, has_many_names, stated, slimmed)


def slim(bytes markup not None):
    return trim(markup, True).slimmed or markup

# The twin of `walk.walk`.

cdef enum:
    START, END, PARENT, KIND, REGION

cdef int kinds[KNOWN_TAGS]
cdef uint64_t tag_marks[KNOWN_TAGS]
cdef uint64_t FURNITURE = marks.FURNITURE, TELLING_MARKS = inline_text.TELLING_MARKS
cdef uint64_t HIDDEN_MARK = marks.bits("hidden"), GRID_MARK = marks.bits("grid")
cdef int MAX_DEPTH = limits.MAX_DEPTH, LEAST_HIDDEN_BYTES = layout.LEAST_HIDDEN_BYTES

for number in range(KNOWN_TAGS):
    kinds[number], tag_marks[number] = layout.KINDS_AND_MARKS.get(number, (INLINE, 0))


cdef struct Concealed:
    Py_ssize_t size, linked
    uint64_t marks


@cython.final
cdef class Table:
    cdef list rows
    cdef int region, first_row, first_block
    cdef bint has_heads, has_parts, has_tables


cdef inline int edge_of(int kind, bint is_link, int of_element, int of_link) noexcept:
    if is_link:
        return of_element | of_link
    if kind == CONTROL:
        return of_element | CONTROL_EDGE
    return of_element if kind in (INLINE, STRUCK) else 0


@cython.final
cdef class Walk(BlockWriter):
    cdef object is_shown, numbering
    cdef list headings
    cdef dict notes
    cdef Numbers regions, region_marks
    cdef Table table

    def __init__(self, is_shown):
        self.is_shown, self.headings, self.notes = is_shown, [], {}
        self.regions, self.region_marks = Numbers(), Numbers()
        self.numbering = Numbering()
        self.add_region(0, 0, 0, 0)

    cdef int visit(self, void *node, const Style *style, int depth) except -1:
        cdef uintptr_t tag = tag_id(node)
        cdef int kind = kinds[tag] if tag < KNOWN_TAGS else INLINE
        if kind == TEXT:
            return self.add_text(node, style)
        if kind in (UNSEEN, SCRIPT, TEMPLATE):
            return self.note_oddity(node, kind)
        cdef Attributes own = read_attributes(node)
        cdef uint64_t found = own.marks | (tag_marks[tag] if tag < KNOWN_TAGS else 0)
        if kind == MATH or (kind == IMAGE and found & FORMULA_MARK):
            self.oddities |= HAS_FORMULA
        if depth and (kind == NOSCRIPT or own.hidden):
            if not self.shows(node, found, style):
                return 0
            found |= HIDDEN_MARK
        if kind < NOSCRIPT:
            return self.add_void(kind, style)
        if depth >= MAX_DEPTH:
            raise limits.TooDeepError
        cdef bint is_link = kind == ANCHOR and own.href
        cdef Table outer_table = self.table
        cdef Style inner = style[0]
        if kind >= BLOCK:
            self.open_region(node, kind, found)
        else:
            self.open_inline(node, kind, is_link, style)
            inner.inner_marks |= found
            inner.flags |= MARKED if found & FURNITURE else 0
        if STRUCK <= kind <= MATH:
            inner.fence = STRUCK_FENCE + kind - STRUCK
        elif own.struck and not inner.fence:
            inner.fence = STRUCK_FENCE
        inner.flags |= LINKED if is_link or kind == CONTROL else 0
        inner.flags |= STRESSED if kind == STRESS else PREFORMATTED if kind == PRE else 0
        inner.outer_marks |= found if depth else 0
        cdef Py_ssize_t block = self.owners.size, start = self.characters.size
        node = first_child(node)
        while node:
            self.visit(node, &inner, depth + 1)
            node = next_sibling(node)
        if (kind in (SUP, SUB) or found & TELLING_MARKS) and block == self.owners.size:
            if not (inner.flags & PREFORMATTED or inner.fence or self.fence):
                self.rewrite(start, kind, found)
        self.is_link_new &= not is_link
        if kind >= BLOCK:
            self.close_region(kind, outer_table)
        elif block != self.owners.size or start < self.characters.size:
            self.edge |= edge_of(kind, is_link, ENDED, LINK_ENDED)
        return 0

    cdef int note_oddity(self, void *node, int kind) except -1:
        if kind == TEMPLATE:
            if attribute_of(node, b"shadowrootmode") is not None:
                self.oddities |= HAS_SHADOW
            if (attribute_of(node, b"id") or "").startswith(("B:", "P:")):
                self.oddities |= HAS_STREAM
        elif kind == SCRIPT and (attribute_of(node, b"type") or "").startswith("math/tex"):
            self.oddities |= HAS_FORMULA
        return 0

    cdef int shows(self, void *node, uint64_t found, const Style *style) except -1:
        cdef Concealed inside = Concealed(0, 0, 0)
        cdef Py_ssize_t size = self.characters.size
        self.weigh(node, &inside, False, 0)
        if inside.size < LEAST_HIDDEN_BYTES:
            return False
        if size:
            before = self.written(size - LONGEST_REWRITTEN, size)
        else:
            before = self.blocks[len(self.blocks) - 1] if self.blocks else ""
            before = before[max(len(before) - LONGEST_REWRITTEN, 0):]
        return bool(self.is_shown(layout.Hidden(
            inside.size, inside.linked, found, inside.marks, style.outer_marks, before
        )))

    cdef int weigh(self, void *parent, Concealed *inside, bint in_link, int depth) except -1:
        cdef void *node = first_child(parent)
        cdef size_t i, own, length = 0
        cdef Bytes text
        cdef bytes mended
        cdef Attributes read
        while node:
            tag = tag_id(node)
            kind = kinds[tag] if tag < KNOWN_TAGS else INLINE
            if kind == TEXT:
                text, own = text_content(node, &length), 0
                if not is_plain_ascii(text, length):
                    mended = PyUnicode_DecodeUTF8(<const char *> text, length, "replace").encode()
                    text, length = mended, len(mended)
                for i in range(length):
                    own += text[i] > 32
                inside.size += own
                inside.linked += own * in_link
            elif kind != NOSCRIPT:
                read = read_attributes(node)
                if not read.hidden:
                    inside.marks |= read.marks | (tag_marks[tag] if tag < KNOWN_TAGS else 0)
                    self.oddities |= HAS_FORMULA if kind == MATH else 0
                    if kind > NOSCRIPT and depth < MAX_DEPTH:
                        self.weigh(
                            node, inside,
                            in_link or kind == CONTROL or (kind == ANCHOR and read.href), depth + 1,
                        )
            node = next_sibling(node)
        return 0

    cdef inline int add_void(self, int kind, const Style *style) except -1:
        if kind == IMAGE:
            self.images += 1
        elif kind == INPUT:
            self.controls += 1
        elif style.flags & PREFORMATTED:
            self.characters.add(10)
        elif self.breaks:
            self.end_block()
        else:
            self.gap, self.breaks = 10, 1
        return 0

    cdef inline int open_inline(
        self, void *node, int kind, bint is_link, const Style *style
    ) except -1:
        if kind == MATH and self.fence == FORMULA_FENCE:
            self.gap = self.gap or 32
        self.is_fence_new |= kind in (CODE, MATH)
        self.edge |= edge_of(kind, is_link, BEGUN, LINK_BEGUN)
        if kind in (SUP, SUB):
            self.edge = 0
        if is_link:
            self.is_link_new, self.link_start = True, self.characters.size
        self.controls += kind == CONTROL
        if kind == CODE and style.flags & PREFORMATTED and not self.characters.size:
            self.note(attribute_of(node, b"class"))
        return 0

    cdef int note(self, str text) except -1:
        if text:
            self.notes[self.region] = text
        return 0

    cdef inline int add_region(self, int start, int end, int kind, uint64_t found) except -1:
        cdef int *row = self.regions.reserve(REGION)
        row[START], row[END], row[PARENT], row[KIND] = start, end, self.region, kind
        self.regions.size += REGION
        return self.region_marks.add_marks(found)

    cdef inline int open_region(self, void *node, int kind, uint64_t found) except -1:
        self.end_block()
        cdef int parent, region = self.regions.size // REGION
        if kind == TABLE:
            self.table = Table()
            self.table.rows, self.table.region = [], region
            self.table.has_tables = attribute_of(node, b"role") == "presentation"
        elif self.table is not None and kind != BLOCK:
            self.add_to_table(self.table, node, kind, region)
        self.add_region(self.owners.size, 0, kind, found)
        parent, self.region = self.region, region
        if kind == PRE:
            self.note(attribute_of(node, b"class"))
        elif kind == NUMBERS:
            is_reversed = attribute_of(node, b"reversed") is not None
            self.numbering.begin(region, attribute_of(node, b"start"), is_reversed)
        elif kind == ITEM and self.regions.data[parent * REGION + KIND] == NUMBERS:
            self.note(self.numbering.next_in(parent, attribute_of(node, b"value")))
        return 0

    cdef int add_to_table(self, Table table, void *node, int kind, int region) except -1:
        cdef const int *outer = self.regions.data + self.region * REGION
        if kind == ROW and self.region == table.region:
            if not table.rows:
                table.first_row, table.first_block = region, self.owners.size
            table.rows.append([])
        elif kind in (CELL, HEAD_CELL) and outer[KIND] == ROW and outer[PARENT] == table.region:
            width, height = attribute_of(node, b"colspan"), attribute_of(node, b"rowspan")
            table.rows[len(table.rows) - 1].append((
                self.owners.size,
                tables.span(width) if width else 1, tables.span(height) if height else 1,
            ))
            table.has_heads |= kind == HEAD_CELL
        else:
            table.has_parts |= kind == PRE or H1 <= kind < H1 + 3
        return 0

    cdef inline int close_region(self, int kind, Table outer_table) except -1:
        self.end_block()
        cdef int region = self.region, start = self.regions.data[self.region * REGION + START]
        if kind == TABLE:
            if start < self.owners.size:
                self.merge_cells(self.table)
                if outer_table is not None:
                    outer_table.has_tables = True
            self.table = outer_table
        self.regions.data[region * REGION + END] = self.owners.size
        self.region = self.regions.data[region * REGION + PARENT]
        if start == self.owners.size:
            self.drop_regions(region)
        elif H1 <= kind < H1 + 3:
            self.headings.append((start, self.owners.size))
        return 0

    cdef inline int drop_regions(self, int first) except -1:
        while len(self.notes) and next(reversed(self.notes)) >= first:
            self.notes.popitem()
        self.regions.size, self.region_marks.size = first * REGION, first * 2
        return 0

    cdef int merge_cells(self, Table table) except -1:
        if table.has_tables or (table.has_parts and not table.has_heads):
            return 0
        cdef Py_ssize_t i, first = table.first_block
        cdef str text = tables.grid_text(table.rows, self.blocks, first, table.has_heads)
        if not text:
            return 0
        cdef int *row = self.counts.data + first * COUNTS
        for i in range(COUNTS, self.counts.size - first * COUNTS):
            row[i % COUNTS] += row[i]
        row[LENGTH_COUNT], row[ENDED_COUNT], row[LINES_COUNT] = len(text), 0, text.count("\n")
        self.counts.size = (first + 1) * COUNTS
        self.blocks[first:] = [text]
        if (i := bisect_left(self.fenced, first)) < len(self.fenced):
            self.fenced[i:] = [first]
        self.owners.size, self.marks_by_block.size = first, first * 2
        self.owners.add(table.first_row)
        self.marks_by_block.add_marks(0)
        self.drop_regions(table.first_row)
        self.add_region(first, first + 1, GRID, GRID_MARK)
        while self.headings and self.headings[len(self.headings) - 1][0] >= first:
            self.headings.pop()
        return 0


def walk(body, is_shown):
    if not isinstance(body, selectolax.lexbor.LexborNode):
        raise TypeError("body must be a LexborNode")
    cdef Walk state = Walk(is_shown)
    cdef Style plain = Style(0, 0, 0, 0)
    state.visit(<void *> <uintptr_t> body.mem_id, &plain, 0)
    return layout.Layout(
        state.blocks, state.counts.done(), state.owners.done(), state.marks_by_block.done_marks(),
        state.regions.done(), state.region_marks.done_marks(), state.notes, state.headings,
        state.fenced, state.oddities,
    )

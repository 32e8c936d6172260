# The twin of `choice.main_blocks`.

cdef double SMALL_PAGE = choice.SMALL_PAGE, LITTLE_TEXT = choice.LITTLE_TEXT
cdef double LIST_SHARE = choice.LIST_SHARE, LONG_COPY = choice.LONG_COPY
cdef uint64_t PARTS_OF_TEXT = marks.bits(" ".join(choice.PARTS_OF_TEXT))
cdef uint64_t CODE_MARK = marks.bits("code"), LANDMARK = marks.bits("landmark")
cdef uint64_t FOOTER_MARK = marks.bits("footer"), ITEM_MARK = marks.bits("item")
cdef int CONSENT = marks.MARKS.index("consent")


@cython.final
cdef class Choice(Scores):
    cdef bint is_allowed(self, const Block *block) noexcept:
        cdef int region = block.region.by_mark[CONSENT]
        return (
            not region or block.region.marks & LANDMARK != 0
            or (self.has_headline and self.holds(region, self.headline))
        )

    cdef double kept_size(self) noexcept:
        cdef double size = 0
        cdef int i
        for i in range(self.count):
            size += self.blocks[i].size * self.blocks[i].kept
        return size

    cdef void mend(self) noexcept:
        cdef int i, at
        cdef Block *block
        for i in range(self.count):
            block = self.blocks + i
            if not self.is_allowed(block):
                block.kept = block.by_rules = block.is_open = False
            block.kept &= block.is_open or not block.region.marks & FOOTER_MARK
        cdef bint is_little = self.kept_size() < LITTLE_TEXT
        for i in range(self.count):
            block = self.blocks + i
            if self.whole[SIZE] < SMALL_PAGE:
                block.kept |= block.by_rules or block.region.marks & HEADLINE_MARK != 0
                block.kept = (block.kept or block.prose > 0) and block.is_open
            block.kept |= block.by_rules and (is_little or block.region.marks & CODE_MARK != 0)
        self.keep_lists_whole()
        self.keep_parts_amid_text()
        self.drop_echoes()
        for i in range(self.count):
            block = self.blocks + i
            if block[1].kept and block.is_open and not block.links:
                block.kept |= block.region.marks & HEADING_MARK != 0
        for at in range(3):
            if self.kept_size():
                return
            for i in range(self.count):
                block = self.blocks + i
                block.kept = block.is_open if at == 0 else at == 2 or self.is_allowed(block)

    cdef void drop_echoes(self) noexcept:
        cdef Block *block
        cdef Block *original
        cdef int i
        for i in range(self.count):
            block, original = self.blocks + i, self.blocks + self.blocks[i].original
            if original.kept and original.peer != block.peer and block.size > LONG_COPY:
                block.kept &= block.region.marks & CODE_MARK != 0

    cdef void keep_lists_whole(self) noexcept:
        cdef bint follows = False, is_little = self.kept_size() < SMALL_PAGE
        cdef Block *block = self.blocks
        cdef Block *end
        cdef double chosen, whole, links
        while block < self.blocks + self.count:
            end, chosen = block, 0
            while end.is_open and (end.region.marks & ITEM_MARK or is_link(end)):
                chosen, end = chosen + end.size * end.kept, end + 1
            if end == block:
                follows, block = follows or block.kept, block + 1
                continue
            whole = end.before[SIZE] - block.before[SIZE]
            links = end.before[LINKS] - block.before[LINKS]
            while block < end:
                follows |= block.kept
                block.kept |= (block.by_rules and chosen > 0) or 2 * chosen > whole or (
                    is_little and follows and links > LIST_SHARE * self.whole[SIZE]
                )
                block += 1

    cdef void keep_parts_amid_text(self) noexcept:
        cdef int i, at, before = -1
        cdef Block *block
        for i in range(self.count):
            block = self.blocks + i
            if not (block.by_rules and block.region.marks & PARTS_OF_TEXT):
                if before >= 0 and block.kept and self.blocks[before].kept:
                    for at in range(before, i):
                        self.blocks[at].kept = True
                before = i


def main_blocks(laid_out, title, description, model):
    cdef list main = [], prose = []
    if not laid_out.blocks:
        return main, prose
    cdef Choice page = Choice(laid_out, title, description)
    cdef int i
    page.keep_by_model(model.flat)
    page.mend()
    for i in range(page.count):
        if page.blocks[i].kept:
            main.append(i)
            if not page.blocks[i].region.marks & CODE_MARK:
                prose.append(i)
    return main, prose

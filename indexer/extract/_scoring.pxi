# Twins of `survey.survey` and `features.features`, whose many small NumPy calls cost more than
# their arithmetic.

cdef enum:
    BLOCKS, SIZE, LINKS, PROSE, OPEN_SIZE, OPEN_PROSE, GAIN, AMOUNTS
cdef enum:
    LENGTH_COUNT = 0, LINKED_COUNT = 1, WIDE_COUNT = 4, COUNTS = 9, PROFILE = 5, WINDOWS = 7

cdef double LABEL_SIZE = surveying.LABEL_SIZE, LABEL_COST = surveying.LABEL_COST
cdef int FURNITURE_MARKS = marks.FURNITURE_MARKS
cdef int SURE_FURNITURE = sum([1 << mark for mark in surveying.SURE_FURNITURE])
cdef int window_starts[WINDOWS]
cdef int window_ends[WINDOWS]
cdef int count_caps[4]
window_starts[:], window_ends[:] = featuring.WINDOWS[:, :, 0].tolist()
count_caps[:] = featuring.COUNT_CAPS[:, 0].tolist()


cdef double open_blocks(
    int kinds, double limit, const double *weights, const int *owners, Py_ssize_t blocks,
    const int *spans, const int *by_region, unsigned char *is_open,
) noexcept:
    """Takes the weights before each block, and gives that of the open ones."""
    cdef double total = 0
    cdef Py_ssize_t block, mark, region
    for block in range(blocks):
        is_open[block] = True
        for mark in range(FURNITURE_MARKS):
            region = by_region[<Py_ssize_t> owners[block] * LINEAGE + ANCESTORS + mark]
            if region and kinds >> mark & 1:
                if weights[spans[2 * region + 1]] - weights[spans[2 * region]] <= limit:
                    is_open[block] = False
        total += (weights[block + 1] - weights[block]) * is_open[block]
    return total


def survey(page):
    cdef const int *counts = (<array.array?> page.counts).data.as_ints
    cdef const int *owners = (<array.array?> page.owners).data.as_ints
    cdef const int *spans = (<array.array?> page.spans).data.as_ints
    cdef const int *by_region = (<array.array?> page.lineages).data.as_ints
    cdef Py_ssize_t blocks = len(page.owners), regions = len(page.spans) // 2, block, row, region
    amounts_array, before_array = np.empty((AMOUNTS, blocks)), np.zeros((AMOUNTS, blocks + 1))
    held_array, open_array = np.empty((AMOUNTS, regions)), np.empty(blocks, np.bool_)
    cdef double[:, ::1] amounts = amounts_array, before = before_array, held = held_array
    cdef unsigned char[::1] is_open = open_array.view(np.uint8)
    cdef double size, links, other_weight = surveying.OTHER_TEXT_WEIGHT
    cdef double *weights = &before[GAIN, 0]  # Until that row is filled.
    cdef const int *own

    for block in range(blocks):
        own = counts + block * COUNTS
        size = own[LENGTH_COUNT] + 2.0 * own[WIDE_COUNT]
        links = rint(size * own[LINKED_COUNT] / own[LENGTH_COUNT])
        amounts[BLOCKS, block], amounts[SIZE, block], amounts[LINKS, block] = 1, size, links
        amounts[PROSE, block] = max(size - 2 * links - LABEL_SIZE, 0)
        weights[block + 1] = weights[block] + amounts[PROSE, block] + other_weight * size
    cdef double total = weights[blocks], limit = total * surveying.WRAPPER_SHARE
    cdef double least = min(surveying.LITTLE_PROSE, total * surveying.LEAST_OPEN_SHARE)
    if open_blocks(-1, limit, weights, owners, blocks, spans, by_region, &is_open[0]) < least:
        open_blocks(SURE_FURNITURE, limit, weights, owners, blocks, spans, by_region, &is_open[0])

    for block in range(blocks):
        amounts[OPEN_SIZE, block] = amounts[SIZE, block] * is_open[block]
        amounts[OPEN_PROSE, block] = amounts[PROSE, block] * is_open[block]
        amounts[GAIN, block] = is_open[block] * (
            amounts[PROSE, block] or -LABEL_COST - amounts[LINKS, block]
        )
    for row in range(AMOUNTS):
        for block in range(blocks):
            before[row, block + 1] = before[row, block] + amounts[row, block]
        for region in range(regions):
            held[row, region] = before[row, spans[2 * region + 1]] - before[row, spans[2 * region]]
    return surveying.surveyed(page, amounts_array, before_array, held_array, open_array)


cdef inline void put_profile(
    float *out, Py_ssize_t step, const float *amounts, float open_prose
) noexcept:
    cdef float size = amounts[SIZE] + 1
    out[0], out[step] = amounts[LINKS] / size, amounts[OPEN_SIZE] / size
    out[2 * step], out[3 * step] = amounts[PROSE] / size, logf(size / (amounts[BLOCKS] + 1))
    out[4 * step] = sqrtf(amounts[OPEN_PROSE] / open_prose)


cdef object feature_rows(page, Py_ssize_t start, Py_ssize_t end, const float[:, ::1] regions):
    cdef const double[:, ::1] before = page.before, held = page.held
    cdef const int[:, :] counts = page.counts, lineages = page.lineages
    cdef const int[::1] owners = page.owners
    cdef const unsigned char[::1] is_open = page.is_open.view(np.uint8)
    cdef Py_ssize_t blocks = owners.shape[0], block, first, last, row, at, core_start, core_end
    core_start, core_end = page.core
    # The last are the counts' shares, the capped counts, the places and the flags.
    width = PROFILE * (WINDOWS + ANCESTORS) + LINEAGE - ANCESTORS + 6 + 4 + 3 + 5
    matrix = np.empty((end - start, width), np.float32)
    cdef float[:, ::1] rows = matrix
    cdef float amounts[AMOUNTS]
    cdef float *out
    cdef bint in_core
    for block in range(start, end):
        out = &rows[block - start, 0]
        for at in range(WINDOWS):
            first = min(max(block + window_starts[at], 0), blocks)
            last = min(max(block + window_ends[at], 0), blocks)
            for row in range(GAIN):
                amounts[row] = before[row, last] - before[row, first]
            put_profile(out + at, WINDOWS, amounts, before[OPEN_PROSE, blocks] + 1)
        out += PROFILE * WINDOWS
        for at in range(ANCESTORS):
            for row in range(PROFILE):
                out[row * ANCESTORS + at] = regions[lineages[at, block], row]
        out += PROFILE * ANCESTORS
        for at in range(ANCESTORS, LINEAGE):
            out[at - ANCESTORS] = regions[lineages[at, block], PROFILE]
        out += LINEAGE - ANCESTORS
        for at in range(6):
            out[at] = <double> counts[1 + at, block] / counts[LENGTH_COUNT, block]
        for at in range(4):
            out[6 + at] = min(counts[COUNTS - 4 + at, block], count_caps[at])
        out[10] = before[BLOCKS, block] / (before[BLOCKS, blocks] + 1)
        out[11] = before[PROSE, block] / (before[PROSE, blocks] + 1)
        out[12] = before[OPEN_PROSE, block] / (before[OPEN_PROSE, blocks] + 1)
        in_core = core_start <= block < core_end
        out[13], out[14], out[15] = is_open[block], in_core, is_open[block] and in_core
        out[16], out[17] = block < core_start, held[BLOCKS, owners[block]] > 1
    return matrix


cdef object region_rows(page):
    """Each region's profile, and the strength of its marks."""
    cdef const double[:, ::1] before = page.before, held = page.held
    cdef Py_ssize_t last = before.shape[1] - 1, region, row
    cdef double fading = featuring.MARK_FADING / (before[PROSE, last] + 1)
    cdef float amounts[AMOUNTS]
    matrix = np.empty((held.shape[1], PROFILE + 1), np.float32)
    cdef float[:, ::1] rows = matrix
    for region in range(held.shape[1]):
        for row in range(GAIN):
            amounts[row] = held[row, region]
        put_profile(&rows[region, 0], 1, amounts, before[OPEN_PROSE, last] + 1)
        rows[region, PROFILE] = 1 - held[PROSE, region] * fading if region else 0
    return matrix


def features(page, Py_ssize_t at_once):
    regions, blocks = region_rows(page), len(page.owners)
    for start in range(0, blocks, at_once):
        yield feature_rows(page, start, min(start + at_once, blocks), regions)

# The twin of `passes.without_spaces`.

cdef unsigned char is_no_space[256]

is_no_space[:] = [chr(byte) not in " \t\n\r" for byte in range(256)]


def without_spaces(str text not None):
    """`bytes.translate` guesses wrongly at every space whether it copies the next byte."""
    cdef Py_ssize_t size = 0
    # Python keeps this encoding with the text, where the JSON encoder finds it again.
    cdef Bytes at = <Bytes> PyUnicode_AsUTF8AndSize(text, &size)
    cdef Bytes end = at + size
    cdef unsigned char *start = <unsigned char *> malloc(size + 1)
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

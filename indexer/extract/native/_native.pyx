# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Compiled twins of `trimming.trim` and `walk.walk`, which say what these must give. The files
that are included at the end hold the other passes.

The tree is read through Lexbor's public functions, as selectolax's library exports them. No
structure's layout is assumed.
"""

cimport cython
from cpython cimport array
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.unicode cimport (
    PyUnicode_4BYTE_KIND, PyUnicode_AsUTF8AndSize, PyUnicode_DATA, PyUnicode_DecodeUTF8,
    PyUnicode_FromKindAndData, PyUnicode_KIND, PyUnicode_READ, Py_UNICODE_ISSPACE,
)
from libc.math cimport INFINITY, fabsf, rint, sqrtf
from libc.stdlib cimport calloc, free, malloc
from libc.stdint cimport uint32_t, uint64_t, uintptr_t
from libc.string cimport memcmp, memcpy, memmove, memset, strlen
from posix.dlfcn cimport RTLD_LAZY, dlopen, dlsym

import array
import os
from bisect import bisect_left

import selectolax.lexbor

from indexer.extract.html import inline as inline_text, layout, tables
from indexer.extract import limits
from indexer.extract.html import marks
from indexer.extract.main_content import bearings, choice, features, model as network, survey
from indexer.extract.html import trimming
from indexer.extract.html.numbering import Numbering

ctypedef const unsigned char *Bytes
ctypedef void *(*Step)(void *) noexcept
ctypedef Bytes (*Read)(void *, size_t *) noexcept
ctypedef uintptr_t (*Number)(void *) noexcept
ctypedef int (*Kind)(void *) noexcept

cdef extern from "scanning.h":
    uint64_t SCATTER
    Bytes find(Bytes at, Bytes end, unsigned char wanted) noexcept
    Bytes find_either(Bytes at, Bytes end, unsigned char one, unsigned char other) noexcept
    Bytes find_delimiter(Bytes at, Bytes end) noexcept
    Bytes find_end_tag_or_comment(Bytes at, Bytes end) noexcept
    Bytes past_blanks(Bytes at, Bytes end) noexcept
    Bytes past_small_letters(Bytes at, Bytes end) noexcept
    uint64_t key_within(Bytes at, Bytes stop, Bytes end, bint in_any_case) noexcept
    unsigned char *put(unsigned char *out, Bytes at, Bytes stop, Bytes end) noexcept

cdef extern from *:
    int lowest_bit "__builtin_ctzll"(uint64_t) noexcept

SCATTER = int.from_bytes(os.urandom(8)) | 1

cdef void *library = dlopen(os.fsencode(selectolax.lexbor.__file__), RTLD_LAZY)


cdef void *exported(bytes name) except NULL:
    cdef void *function = dlsym(library, name) if library else NULL
    if not function:
        raise ImportError(f"selectolax {selectolax.__version__} does not export {name.decode()}")
    return function


cdef Step first_child = <Step> exported(b"lxb_dom_node_first_child_noi")
cdef Step next_sibling = <Step> exported(b"lxb_dom_node_next_noi")
cdef Step first_attribute = <Step> exported(b"lxb_dom_element_first_attribute_noi")
cdef Step next_attribute = <Step> exported(b"lxb_dom_element_next_attribute_noi")
cdef Read attribute_name = <Read> exported(b"lxb_dom_attr_qualified_name")
cdef Read attribute_value = <Read> exported(b"lxb_dom_attr_value_noi")
cdef Read text_content = <Read> exported(b"lxb_dom_node_text_content")
cdef Number tag_id = <Number> exported(b"lxb_dom_node_tag_id_noi")
cdef Kind node_type = <Kind> exported(b"lxb_dom_node_type_noi")

cdef enum:
    FORMATTING = 1, RAW_TEXT = 2, HIDING = 4, ROOT = 8, VOID = 16, FOREIGN = 32
cdef enum:
    ELEMENT_NODE = 1, KNOWN_TAGS = 512, SLOTS = 1024, NAME_SLOTS = 2048, KNOWN_NAMES = 4096


# Words in any case, known by a 64-bit hash.

cdef struct Word:
    uint64_t key
    int value


cdef struct Words:
    Word slots[SLOTS]


cdef inline uint64_t key_of(Bytes word, Py_ssize_t length) noexcept:
    return key_within(word, word + length, word + length, True)


cdef inline int *slot(Words *words, Bytes word, Py_ssize_t length, bint add) noexcept:
    return slot_of_key(words, key_of(word, length), add)


cdef inline int *slot_of_key(Words *words, uint64_t key, bint add) noexcept:
    cdef size_t i = (key >> 20) % SLOTS
    while words.slots[i].key and words.slots[i].key != key:
        i = (i + 1) % SLOTS
    if add:
        words.slots[i].key = key
    return &words.slots[i].value


cdef void add_words(Words *words, names, int bits):
    for name in names:
        slot(words, <bytes> name, len(name), True)[0] |= bits


cdef inline unsigned char lower(unsigned char c) noexcept:
    return c | 32 if 65 <= c <= 90 else c


cdef inline bint is_letter(unsigned char c) noexcept:
    return 97 <= (c | 32) <= 122


cdef inline bint is_space(unsigned char c) noexcept:
    return c == 32 or 9 <= c <= 13


cdef enum:
    # To the parser, a vertical tab is no space.
    BLANK = 1, SLASH = 2, TAG_END = 4, EQUALS = 8, VERTICAL_TAB = 16, SPACE = BLANK | VERTICAL_TAB
cdef unsigned char delimiters[256]

for number, characters in enumerate((b" \t\n\f\r", b"/", b">", b"=", b"\v")):
    for word in characters:
        delimiters[word] = 1 << number


cdef inline Bytes up_to(Bytes at, Bytes end, int kinds) noexcept:
    at = find_delimiter(at, end)
    while at < end and not delimiters[at[0]] & kinds:
        at = find_delimiter(at + 1, end)
    return at


cdef inline Bytes past(Bytes at, Bytes end, int kinds) noexcept:
    while at < end and delimiters[at[0]] & kinds:
        at += 1
    return at


cdef inline bint starts(Bytes at, Bytes end, const char *word, Py_ssize_t length) noexcept:
    cdef Py_ssize_t i
    if end - at < length:
        return False
    for i in range(length):
        if lower(at[i]) != lower(word[i]):
            return False
    return True


include "_tags.pxi"
include "_statements.pxi"
include "_attributes.pxi"
include "_slimming.pxi"
include "_trimming.pxi"
include "_blocks.pxi"
include "_walk.pxi"
include "_survey.pxi"
include "_features.pxi"
include "_scoring.pxi"
include "_choice.pxi"
include "_packing.pxi"

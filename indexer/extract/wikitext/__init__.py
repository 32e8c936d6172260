"""Wikitext to prose, in a fixed number of passes that each take linear time.

mwparserfromhell builds a tree that takes several times as long as all of wikiextractor's work, and
leaves picture options in the text. wikiextractor drops tables and the words that templates hold.
"""

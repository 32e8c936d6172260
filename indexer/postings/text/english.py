"""The stop words of an index that is given none: English function words."""

_WORDS = """
    a an the this that these those such some any each
    i me my we our you your he him his she her it its they them their
    what which who whom whose when where why how there
    am is are was were be been being has have had do does did
    can could shall should will would must
    and or but nor if then than so as because while whether not no
    about at by for from in into of on onto to upon with
    s t
"""
STOP_WORDS = _WORDS.split()

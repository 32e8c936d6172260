"""Finished work is replaced only by work that is whole."""

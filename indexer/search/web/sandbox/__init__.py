"""Crawled HTML, made fit to show: it runs nothing, sends nothing and loads nothing."""

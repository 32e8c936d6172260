"""Webis MapFiles, which are Hadoop SequenceFiles."""

"""Putting causes into words: what each word means, how a speaker chooses one, and the rival account."""

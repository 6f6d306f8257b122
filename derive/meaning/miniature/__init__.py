"""A step written out for a small model, in which each entry is a number with a name of its own.

No shape is inferred for the document as a whole, so a loose line costs only the steps that use it.
"""

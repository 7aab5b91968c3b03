"""Handing tiles out, and taking in votes, masks and drafts."""

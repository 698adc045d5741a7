"""Observations from all cameras in, tracks out. All that is remembered of people lives here."""

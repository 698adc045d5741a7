"""Turns camera bags into labelled training sets, with painted people."""

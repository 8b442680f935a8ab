"""The packed back end: 64 units a word."""

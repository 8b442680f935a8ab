"""The counting detector (chapter 8)."""

"""What cannot be computed again: pairs, boards, tags, the list of folders, the search log."""

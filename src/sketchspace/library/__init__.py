"""A photo library: folders as a source of items, their disks, tags, stacks and boards."""

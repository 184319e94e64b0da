"""Finding a photo's object, backdrop and frame, and comparing two photos."""

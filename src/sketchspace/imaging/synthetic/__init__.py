"""Generated drawings, from which a model learns when it has no pairs."""

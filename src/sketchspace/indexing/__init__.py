"""Items in, batch by batch: reading their photos, fitting the model, and publishing both."""

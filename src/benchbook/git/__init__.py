"""The commit graph, and everything that runs git."""

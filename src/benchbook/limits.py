"""How large an input may be."""

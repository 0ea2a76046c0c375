"""The static site, which is a function of the database and the config."""

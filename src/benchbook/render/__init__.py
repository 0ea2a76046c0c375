"""Renders the static site, which depends only on the database and the config."""

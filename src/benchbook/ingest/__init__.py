"""From paths to stored runs. `pipeline.py` runs the steps, and each other module is one step."""

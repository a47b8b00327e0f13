"""The pipeline. `reconcile.py` is its entrance, and calls the stages in their order."""

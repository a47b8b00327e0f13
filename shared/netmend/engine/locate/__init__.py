"""Stage 1: from requests to the targets that they point at."""

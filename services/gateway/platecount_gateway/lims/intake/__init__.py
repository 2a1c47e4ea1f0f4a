"""How samples and plates come in: worklists, submissions, and matching the two."""

"""How plates come in: worklists, matching, the queue and the watched folder."""

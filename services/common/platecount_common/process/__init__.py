"""How a process uses its cores and its memory, and what it logs."""

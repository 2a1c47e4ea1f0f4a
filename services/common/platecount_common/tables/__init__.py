"""Reading count tables and worklists, and writing spreadsheets."""

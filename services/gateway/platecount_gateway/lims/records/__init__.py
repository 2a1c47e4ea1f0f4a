"""How any record is stored: as a document, with its audit event, in one unit of work."""

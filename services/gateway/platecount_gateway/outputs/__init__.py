"""How results go out: the change feed, webhooks, exports and reports."""

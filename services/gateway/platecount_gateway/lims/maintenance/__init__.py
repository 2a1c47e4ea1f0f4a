"""Backups, verifying the audit trail, and judging old records again after an upgrade."""

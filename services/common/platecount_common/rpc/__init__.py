"""The gRPC plumbing that all four services share."""

"""The public API over gRPC and HTTP, its limits, and the built app."""

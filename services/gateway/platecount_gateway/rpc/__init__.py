"""The handlers of the public API. gRPC and HTTP call the same ones."""

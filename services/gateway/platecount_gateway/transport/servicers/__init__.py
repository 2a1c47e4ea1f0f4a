"""One servicer for each service in the protos. gRPC and HTTP call the same methods."""

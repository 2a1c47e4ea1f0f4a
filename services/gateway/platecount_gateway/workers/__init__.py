"""Background tasks: the queue, the watched folder, webhook deliveries and gauges."""

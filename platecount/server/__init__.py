"""Settings, the wiring of the services, and the doctor."""

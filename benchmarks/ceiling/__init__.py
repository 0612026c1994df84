"""The parts that do not grow with more replicas, each measured alone."""

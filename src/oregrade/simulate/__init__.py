"""Physical simulators for the demo and the tests."""

"""From a test campaign to the sorting rule that pays best."""

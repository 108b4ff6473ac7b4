"""HTML reports and tables for people."""

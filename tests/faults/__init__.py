"""Real faults across network namespaces, under load. See docs/real-faults.md."""

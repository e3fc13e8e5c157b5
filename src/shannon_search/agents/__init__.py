"""What agents need in any framework: the tool's work, a thread's numbering and a run's budget."""

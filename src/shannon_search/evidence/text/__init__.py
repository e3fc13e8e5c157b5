"""Claims and pages as sentences of terms, which judges and retrievers compare."""

"""OpenTelemetry spans from an OpenInference instrumentor, kept in memory."""

from contextlib import contextmanager

from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from tests.replies import SOURCES

URLS = [source["url"] for source in SOURCES]
FOUND, CACHED, EMPTY = ("found", False, URLS), ("found", True, URLS), ("no_sources", False, [])


@contextmanager
def collect_spans(instrumentor):
    """Yield a function that returns the spans which have ended."""
    exporter, provider = InMemorySpanExporter(), TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    instrumentor.instrument(tracer_provider=provider)
    try:
        yield exporter.get_finished_spans
    finally:
        instrumentor.uninstrument()


def dump_spans(spans):
    return "\n".join(span.to_json() for span in spans)

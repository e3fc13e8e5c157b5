"""Shannon's cited web answers in LangChain."""

from shannon_search.integration import needs_extra

with needs_extra("langchain"):
    from langchain_shannon.callbacks import ShannonCallbackHandler
    from langchain_shannon.chains import create_cited_chain
    from langchain_shannon.chat_models import ChatShannon
    from langchain_shannon.cited_tools import cited_tool
    from langchain_shannon.documents import sources_from
    from langchain_shannon.evaluation import ModelJudge, citation_evaluator
    from langchain_shannon.events.streams import acited_events, cited_events
    from langchain_shannon.messages import answer_from, documents_from, message_from
    from langchain_shannon.retrievers import ShannonRetriever
    from langchain_shannon.structured_output.agents import extraction_from
    from langchain_shannon.tools import ShannonSearchTool

__all__ = [
    "ChatShannon",
    "ModelJudge",
    "ShannonCallbackHandler",
    "ShannonRetriever",
    "ShannonSearchTool",
    "acited_events",
    "answer_from",
    "citation_evaluator",
    "cited_events",
    "cited_tool",
    "create_cited_chain",
    "documents_from",
    "extraction_from",
    "message_from",
    "sources_from",
]

"""Which addresses name the same page."""

import re
from functools import lru_cache

_PARTS = re.compile(r"(?ais)(https?)://([^/?#]*@)?([^/?#]*)([^?#]*)\??([^#]*)#?(.*)")
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}
# Only names that mean nothing else: `ref` and `source`, for example, select content on some sites.
_TRACKING = re.compile(
    r"(?i)(?:utm_\w+|(?:g|d|fb|tw|tt|y|ys)clid|msclkid|[gw]braid|gclsrc|gad_(?:source|campaignid)|srsltid"
    r"|_ga|_gl|igsh(?:id)?|mc_[ce]id|_hs(?:enc|mi)|mkt_tok|li_fat_id)(?:=|$)"
)


@lru_cache(maxsize=4096)  # each search of an agent looks at all the addresses of its thread again
def page_key(url: str) -> str:
    """Return what the spellings of one page's address have in common. It is for comparing, not for fetching.

    The host's letter case, a default port, tracking parameters and a text fragment (`#:~:text=`) make no
    difference. Any other query or fragment does, and so does the path's case.
    """
    if not (parts := _PARTS.match(url.strip())):
        return url
    scheme, user, host, path, query, fragment = parts.groups("")
    scheme = scheme.lower()
    host = host.lower().removesuffix(_DEFAULT_PORTS[scheme])
    query = "&".join(pair for pair in query.split("&") if pair and not _TRACKING.match(pair))
    return f"{scheme}://{user}{host}{path or '/'}?{query}#{fragment.partition(':~:')[0]}"

"""The rule for which addresses a page from the open web may be fetched from."""

from ipaddress import IPv4Address, ip_address, ip_network

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# What `is_global` says of these differs between Python's patch releases.
_SPECIAL = [ip_network(block) for block in ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "3fff::/20")]


def is_public(address: str) -> bool:
    """Whether a numeric address is one host on the public internet. Anything unparsable is not."""
    try:
        ip = ip_address(address)
    except ValueError:
        return False
    if ip.version == 6:
        carried = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if carried is not None:
            return is_public(str(carried))
        if ip not in _GLOBAL_UNICAST:
            return False
    return ip.is_global and not ip.is_multicast and not any(ip in block for block in _SPECIAL)

"""The rule as a pure function: nothing here opens a socket."""

import pytest

from shannon_search.evidence.pages.addresses import is_public

NOT_PUBLIC = {
    "loopback": ["127.0.0.1", "127.8.9.1", "::1"],
    "unspecified": ["0.0.0.0", "0.1.2.3", "::"],
    "private": ["10.0.0.1", "172.16.0.1", "192.168.1.1", "fd00::1", "fec0::1"],
    "link-local": ["169.254.169.254", "fe80::1", "fe80::1%eth0"],
    "carrier-grade NAT": ["100.64.0.1", "100.127.255.254"],
    "multicast and broadcast": ["224.0.0.1", "233.1.1.1", "ff0e::1", "255.255.255.255"],
    "reserved": [
        "240.0.0.1",
        "198.18.0.1",
        "192.0.0.192",
        "192.88.99.1",
        "192.0.2.1",
        "2001:db8::1",
        "3fff::1",
    ],
    "IPv4-mapped": ["::ffff:127.0.0.1", "::ffff:100.64.0.1", "::ffff:224.0.0.1"],
    "IPv4-compatible and translated": ["::127.0.0.1", "::ffff:0:10.0.0.1"],
    "NAT64": ["64:ff9b::10.0.0.1", "64:ff9b:1::1"],
    "6to4 and Teredo": ["2002:7f00:1::", "2002:c0a8:101::1", "2001:0:4136:e378:8000:63bf:3fff:fdd2"],
    "not an address": ["", "localhost", "127.1", "2130706433", "0x7f.0.0.1"],
}


@pytest.mark.parametrize("kind", NOT_PUBLIC)
def test_special_addresses_are_not_public(kind):
    assert [address for address in NOT_PUBLIC[kind] if is_public(address)] == []


@pytest.mark.parametrize(
    "address",
    [
        "8.8.8.8",
        "172.32.0.1",
        "100.128.0.1",
        "2606:4700::1",
        "::ffff:8.8.8.8",
        "64:ff9b::8.8.8.8",
        "2002:808:808::1",
    ],
)
def test_hosts_on_the_internet_are_public(address):
    assert is_public(address)

"""Which addresses a connection may reach."""

from ipaddress import IPv6Address, ip_address, ip_network

# Cloud machines hand out credentials on link-local addresses and on these.
_METADATA = ["fd00:ec2::254", "fd20:ce::254", "100.100.100.200", "168.63.129.16", "192.0.0.192"]
# Each of these wraps an IPv4 address, which may be any.
_WRAPPED = ["64:ff9b::/96", "64:ff9b:1::/48", "2001::/32", "2002::/16", "::/96", "::ffff:0:0:0/96"]
_NEVER = [ip_network(network) for network in _METADATA + _WRAPPED]


def refusal(host: str, allows_private: bool) -> str | None:
    """Why the numeric address may not be reached, or None if it may."""
    address = ip_address(host)
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        address = address.ipv4_mapped
    special = not address.is_loopback and any(address in n for n in _NEVER)
    if special or address.is_link_local or address.is_multicast:
        return f"{host} is a reserved address, which no connection may reach."
    private = not address.is_global or (isinstance(address, IPv6Address) and address.is_site_local)
    if private and not allows_private:
        return (
            f"{host} is a private address. This installation's operator can connect it, "
            "or allow its host in STUDIO_PRIVATE_HOSTS."
        )
    return None

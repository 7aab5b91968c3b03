"""A served project, and the addresses that it answers at."""

import ipaddress
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

import psutil

from debrislab.project.opening import OpenProject

LOOPBACK_HOSTS = ("localhost", "127.0.0.1")


@dataclass(frozen=True)
class Site:
    project: OpenProject
    port: int
    public_url: str
    network_hosts: tuple[str, ...] = ()
    """This computer's addresses and names, best first, if it is shared with the local network."""

    @property
    def bind_address(self) -> str:
        return "0.0.0.0" if self.network_hosts else "127.0.0.1"

    @property
    def base(self) -> str:
        """The path that everything is served under, with a slash at both ends."""
        return urlsplit(self.public_url).path or "/"

    @property
    def direct_url(self) -> str:
        """The address that needs no proxy or tunnel."""
        return f"http://{(*self.network_hosts, 'localhost')[0]}:{self.port}{self.base}"

    @property
    def public_origin(self) -> str | None:
        address = urlsplit(self.public_url)
        return f"{address.scheme}://{address.netloc}" if self.public_url else None

    @property
    def allowed_hosts(self) -> tuple[str, ...]:
        public_host = urlsplit(self.public_url).hostname
        return (*LOOPBACK_HOSTS, *self.network_hosts, *([public_host] if public_host else []))

    @property
    def cookie_name(self) -> str:
        """Cookies ignore the port, so two projects on one computer need different names."""
        return f"debrislab_{self.project.uuid[:12]}"

    @property
    def secret_cookie_name(self) -> str:
        """Held from a sign-in form until the reply to it."""
        return f"{self.cookie_name}_form"


def network_hosts() -> tuple[str, ...]:
    """Read from the interfaces: nothing is sent to find them."""
    is_up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    addresses = [
        (name.lower().startswith(("docker", "br-", "veth", "virbr", "vmnet", "vbox")), address.address)
        for name, of_interface in psutil.net_if_addrs().items()
        for address in of_interface
        if name in is_up and address.family == socket.AF_INET and _reachable(address.address)
    ]
    name = socket.gethostname().lower()
    by_rank = sorted(addresses, key=lambda entry: entry[0])  # Virtual adapters last.
    return (*(address for _, address in by_rank), name, f"{name.partition('.')[0]}.local")


def _reachable(address: str) -> bool:
    parsed = ipaddress.ip_address(address)
    return not (parsed.is_loopback or parsed.is_link_local)

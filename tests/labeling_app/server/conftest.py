from dataclasses import dataclass
from itertools import count

import pytest

from db.schema.vocabulary import Role
from tests.projects import add_person, make_project
from tests.serving import Server


@dataclass
class Member:
    user: object
    http: object


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with Server(make_project(tmp_path_factory.mktemp("served"), tiles=60)) as server:
        yield server


@pytest.fixture(scope="package")
def join(server):
    """Adds someone to the project, and signs them in."""
    numbers = count(1)

    def join(role=Role.ANNOTATOR, name="Member"):
        user = add_person(server.project, f"{name} {next(numbers)}", role)
        return Member(user, server.client(user))

    return join

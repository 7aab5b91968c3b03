"""Bad requests to the routes behind the superpixel and scribble tools."""

import pytest

from tests.browser.editor.yard import HEIGHT, WIDTH


@pytest.mark.parametrize(
    ("path", "runs", "status", "words"),
    [
        ("1/superpixels?coarseness=9", None, 400, "coarseness"),
        ("9999/superpixels?coarseness=1", None, 404, "9999"),
        ("1/scribbles", [0, 5, 1, 5], 422, "96 x 80"),
        ("1/scribbles", [7, WIDTH * HEIGHT], 422, "value 7"),
        ("1/scribbles", [1, WIDTH * HEIGHT], 422, "not debris"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(server, user, path, runs, status, words):
    method, body = ("POST", {"runs": runs}) if runs else ("GET", None)
    response = server.client(user).request(method, f"api/tiles/{path}", json=body)
    assert response.status_code == status and words in response.json()["message"]
    assert server.client().request(method, f"api/tiles/{path}", json=body).status_code == 401

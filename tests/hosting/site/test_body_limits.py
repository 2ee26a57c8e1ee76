"""A large request is refused from its headers, before any of it is stored."""

import http.client
from contextlib import closing
from urllib.parse import urlsplit

import pytest


def answer_to_headers(site, path, visitor, size):
    """No body is sent, so a server that waits for one fails the test."""
    with closing(http.client.HTTPConnection(urlsplit(site.url).netloc, timeout=20)) as connection:
        connection.putrequest("POST", path)
        connection.putheader("Cookie", f"sessionid={visitor.cookies.get('sessionid', 'none')}")
        connection.putheader("Content-Length", size)
        connection.endheaders()
        answer = connection.getresponse()
        return answer.status, answer.read().decode()


@pytest.mark.parametrize("path", ["/", "/nothing", "/accounts/login/", "/engine/claim", "/benchmarks/none/submit/"])
def test_no_other_address_takes_a_large_body(site, ada, path):
    assert answer_to_headers(site, path, ada, 2 << 20)[0] == 413


def test_only_an_entrant_who_may_submit_can_send_a_file_up_to_the_limit(site, engine, ada, host):
    def refusal(visitor, size):
        status, text = answer_to_headers(site, f"/benchmarks/{engine.name}/submit/", visitor, size)
        assert status == 413
        return text

    host.change_benchmark(engine.name, upload_mb=3, total_quota=1)
    assert "Log in" in refusal(site.visitor(), 2 << 20)
    assert "over the limit of 3 MB" in refusal(ada, 5 << 20)
    ada.submit(engine.name, bytes(3 << 20))
    assert "whole quota" in refusal(ada, 2 << 20)


def test_a_body_of_unknown_length_is_cut_off_too(site):
    with closing(http.client.HTTPConnection(urlsplit(site.url).netloc, timeout=20)) as connection:
        connection.putrequest("POST", "/")
        connection.putheader("Transfer-Encoding", "chunked")
        connection.endheaders()
        opening = b"40000000\r\n"
        connection.send(opening + bytes((1 << 20) - len(opening)))
        assert connection.getresponse().status == 413

"""What is particular to OpenSearch. The tests that take `backend` hold both back ends to the same answers."""

import datetime
import ipaddress
import json
import shutil
import ssl
import subprocess
import threading
import urllib.error
import urllib.request
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from docsearch import DocsearchError, Workspace
from tests.helpers import COMMAND, grep, holding, listed, run, serve, until, write

pytest.importorskip("opensearchpy", reason="needs the extra `opensearch`")
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
FILES = {f"{number % 3}/{number}.txt": f"word number{number}" for number in range(30)}


@contextmanager
def proxy(url, alter, context=None):
    """Stands before the test's own node. `alter(request, forward)` returns a status and a body."""

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))

            def forward(body=self.body):
                request = urllib.request.Request(
                    url + self.path, body or None, {"Content-Type": "application/json"}, method=self.command
                )
                try:
                    return 200, json.load(DIRECT.open(request))
                except urllib.error.HTTPError as error:
                    return error.code, json.load(error)

            if answer := alter(self, forward):
                self.send_response(answer[0])
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps(answer[1]).encode())

        do_GET = do_POST = do_PUT = do_DELETE = handle_any

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http{'s' * bool(context)}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_partitions_build_one_index_that_a_reader_elsewhere_answers_from(cluster, folder, tmp_path):
    write(folder, FILES)
    run("reindex", folder, "--partition", "1/3")
    assert "partition 2/3 has not been built" in run("ls", "--no-refresh", folder).stdout
    others = [subprocess.Popen([*COMMAND, "reindex", folder, "--partition", part]) for part in ("2/3", "3/3")]
    assert [process.wait() for process in others] == [0, 0]
    shutil.copytree(folder, tmp_path / "mounted elsewhere")
    with serve(tmp_path / "mounted elsewhere", "--no-watch", "--state-dir", tmp_path / "unused") as call:
        reply = call("search_by_keyword", keyword="umbe")
        assert reply.startswith("30 matching lines") and "Incomplete" not in reply and "not being watched" in reply
        shutil.rmtree(folder / "0")
        run("reindex", "--full", folder)
        assert call("search_by_keyword", keyword="umbe").startswith("20 matching lines")
    assert not (tmp_path / "unused").exists()
    assert "other settings" in run("ls", folder, "--allow-secrets", status=2).stderr


def test_throttling_and_failed_items_are_retried(cluster, indexed):
    seen = []

    def alter(request, forward):
        if "_bulk" not in request.path:
            return forward()
        seen.append(1)
        if len(seen) == 1:
            return 429, {"error": {"type": "rejected_execution_exception"}}
        if len(seen) % 2:
            return forward()
        action, _, rest = request.body.partition(b"\n")
        rest = rest if b"delete" in action else rest.partition(b"\n")[2]
        items = forward(rest)[1]["items"] if rest else []
        return 200, {"errors": True, "items": [{"index": {"status": 429, "error": {}}}, *items]}

    with proxy(cluster, alter) as url:
        workspace = indexed(FILES, opensearch=url)
        assert holding(workspace, "word") == listed(workspace) == sorted(FILES)
        assert workspace.list_all_files().incomplete is None
        workspace.close()


def test_failed_shards_an_outage_and_a_half_written_file(cluster, indexed, folder):
    trouble = set()

    def alter(request, forward):
        if "down" in trouble:
            return None
        if "records" in trouble and "_bulk" in request.path and b'"kind:text"' in request.body:
            return 200, {"errors": True, "items": [{"index": {"status": 403, "error": {"type": "cluster_block"}}}]}
        status, answer = forward()
        if "shards" in trouble and "_search" in request.path:
            answer["_shards"] = {"total": 2, "successful": 1, "failed": 1}
        return status, answer

    with proxy(cluster, alter) as url:
        workspace = indexed({"a.txt": "maple"}, opensearch=url)
        trouble.add("shards")
        assert "1 of 2 shards" in workspace.search_by_keyword("maple").incomplete
        trouble = {"down"}
        write(folder, {"a.txt": "birch"})
        with pytest.raises(DocsearchError, match="does not answer"):
            workspace.search_by_keyword("birch")
        trouble = {"records"}
        until(lambda: "cluster_block" in workspace.search_by_keyword("birch").incomplete)
        assert "1 file not yet fully indexed" in run("ls", "--no-refresh", folder).stdout
        trouble = set()
        until(lambda: workspace.search_by_keyword("birch").incomplete is None)
        assert (grep(workspace, "birch"), grep(workspace, "maple")) == ([("a.txt", 1, "birch")], [])
        workspace.close()


def test_past_the_result_window(cluster, indexed):
    workspace = indexed({f"{number:05}": "x" * (number % 7) for number in range(10_300)})
    assert len(set(listed(workspace, sort="size"))) == len(listed(workspace)) == 10_300
    assert workspace.reindex().updated == 0


def certificate(path):
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=test"), datetime.timedelta(1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(
        x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + secret)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


def test_tls_and_credentials(cluster, folder, tmp_path, state):
    def alter(request, forward):
        given = request.headers.get("Authorization")
        return forward() if given == "Basic bWU6aHVudGVyMg==" else (401, {"error": {"reason": given}})

    write(folder, {"a.txt": "word"})
    good = {"DOCSEARCH_OPENSEARCH_USER": "me", "DOCSEARCH_OPENSEARCH_PASSWORD": "hunter2"}
    with proxy(cluster, alter, certificate(tmp_path / "ca.pem")) as url:
        command = ["grep", "word", folder, "--opensearch", url]
        assert "--opensearch-ca" in run(*command, env=good, status=2).stderr
        command += ["--opensearch-ca", tmp_path / "ca.pem"]
        refused = run(*command, env=good | {"DOCSEARCH_OPENSEARCH_USER": "you"}, status=2).stderr
        assert "refused the credentials" in refused and "hunter2" not in refused and "Basic" not in refused
        assert run(*command, env=good).stdout == "a.txt:1:word\n"
    assert not any(b"hunter2" in path.read_bytes() for path in state.rglob("*") if path.is_file())


def test_a_password_in_the_url_is_refused_without_being_shown(folder):
    with pytest.raises(DocsearchError, match="DOCSEARCH_OPENSEARCH_PASSWORD") as refusal:
        Workspace(folder, opensearch="https://me:hunter2@127.0.0.1:1")
    assert "hunter2" not in str(refusal.value)

"""`lockgate demo`, as a process: a first run with --exit, then a second that serves from the same folder."""

import json
import os
import re
import shlex
import signal
import socket
import stat
import subprocess
import sys

import httpx
import pytest

from lockgate.demo.errors import DemoError
from lockgate.demo.folder import Folder
from lockgate.demo.services import free_port
from tests.support.site import until

COMMAND = [sys.executable, "-m", "lockgate", "demo"]


class Demo:
    def __init__(self, process, data, output):
        self.process, self.data, self._output = process, data, output
        until(lambda: "Ctrl-C" in self.output or process.poll() is not None, "the demo", timeout=240)
        assert process.poll() is None, self.output
        self.summary = json.loads((data / "demo.json").read_text())
        self.http = httpx.Client(base_url=self.summary["url"], trust_env=False, timeout=60, verify=False)

    @property
    def output(self):
        return self._output.read_text()

    def get(self, principal, path):
        headers = {"Authorization": f"Bearer {self.summary['keys'][principal]}"}
        return self.http.get(path, headers=headers).raise_for_status()

    def in_erp(self, number):
        headers = {"Authorization": f"Bearer {self.summary['erp_tokens']['admin']}"}
        records = self.http.get(f"{self.summary['erp_url']}/admin/records/payables/invoice", headers=headers).json()
        return sum(record["number"] == number for record in records.values())

    def send_the_curl_line(self):
        words = shlex.split(re.search(r"^curl .*", self.output, re.MULTILINE)[0])
        options = list(zip(words[3::2], words[4::2], strict=True))
        headers = dict(value.split(": ") for flag, value in options if flag == "-H")
        return self.http.post(words[2], headers=headers, content=dict(options)["-d"]).json()


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("demo") / "kept here é"


@pytest.fixture(scope="module")
def narration(data):
    to_ignore = {"LOCKGATE_DATABASE__URL": "postgresql:///real?host=/nonexistent"}
    command = [*COMMAND, "--exit", "--port", "0", "--data", data]
    run = subprocess.run(command, capture_output=True, text=True, env=os.environ | to_ignore)
    assert run.returncode == 0, run.stderr
    return run.stdout


@pytest.fixture(scope="module")
def demo(data, narration):
    output = data.with_name("output.txt")
    with (
        output.open("wb") as file,
        subprocess.Popen([*COMMAND, "--port", "0", "--data", data], stdout=file, stderr=file) as process,
    ):
        try:
            demo = Demo(process, data, output)
            with demo.http:
                yield demo
        finally:
            process.terminate()


def test_the_run_tells_each_outcome(narration):
    told = ["executed", "replayed: true", "supplier_not_found", "total_mismatch", "sums agree", "bank_account_changed"]
    places = [narration.index(words) for words in [*told, "proposal.decided", "Review inbox", "curl"]]
    assert places == sorted(places)
    assert "the 4.50 EUR a unit" in " ".join(narration.split())


def test_a_second_run_carries_on_from_the_first(narration, demo):
    assert all(key in narration for key in demo.summary["keys"].values())
    assert "Carrying on" in demo.output
    assert demo.in_erp("AS/70913") == 1


def test_the_keys_work_and_only_their_owner_can_read_them(demo):
    for principal, path in {"agent": "actions", "auditor": "audit/events", "operator": "halts"}.items():
        assert demo.get(principal, f"/v1/{path}").json()
    assert stat.S_IMODE((demo.data / "demo.json").stat().st_mode) == 0o600


def test_there_are_two_administrators_since_most_changes_take_two(demo):
    principals = demo.get("administrator", "/v1/principals").json()["items"]
    assert {each["name"] for each in principals if each["may_administer"]} == {"administrator", "administrator2"}


def test_reviews_wait_with_their_documents(demo):
    waiting = demo.get("reviewer", "/v1/reviews").json()["items"]
    assert len(waiting) == 5
    for proposal in waiting:
        (document,) = proposal["evidence"]
        assert demo.get("reviewer", f"/v1/evidence/{document['id']}").content.startswith(b"%PDF")


def test_the_link_opens_the_inbox(demo):
    link = re.search(r"Review inbox +(\S+)", demo.output)[1]
    form = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', demo.http.get(link).text))
    page = demo.http.post(link, data=form, follow_redirects=True)
    assert (page.status_code, page.url.path) == (200, "/console/inbox")


def test_the_curl_line_writes_once(demo):
    answers = [demo.send_the_curl_line() for _ in range(2)]
    assert [(answer["status"], answer["replayed"]) for answer in answers] == [("executed", False), ("executed", True)]
    assert demo.in_erp("AS/70975") == 1


def test_a_folder_in_use_is_refused_in_a_line(demo):
    second = subprocess.run([*COMMAND, "--exit", "--data", demo.data], capture_output=True, text=True)
    assert second.returncode == 1
    assert re.fullmatch(r"lockgate: Another demo is using .*\n", second.stderr)
    assert (demo.data / "demo.json").exists()


def test_ctrl_c_stops_every_part(demo):
    """The last test of this demo."""
    demo.process.send_signal(signal.SIGINT)
    assert demo.process.wait(120) == 0
    assert not (demo.data / "postgres" / "data" / "postmaster.pid").exists()
    assert '"event":"stopped"' in (demo.data / "gateway.log").read_text().splitlines()[-1]


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(DemoError, match=r"is in use.*--port"):
        free_port(taken.getsockname()[1])


def test_files_that_the_demo_did_not_make_are_left_alone(tmp_path):
    (tmp_path / "lockgate.toml").write_text("mine")
    with pytest.raises(DemoError, match="would overwrite it"):
        Folder(tmp_path).load_state()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pytest

from tests.pipeline.project import copy_checkout, wait_until
from uptake.pipeline.forking.client import ForkClient
from uptake.pipeline.forking.messages import Job, get_thread_variables

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked on Linux only")

THREADS_SCRIPT = """
import json
import numpy
import pyarrow as pa
from threadpoolctl import threadpool_info
from uptake.jit.threads import get_core_count
from uptake.pipeline.jobs import run_job

pa.set_cpu_count(8)
with run_job(snakemake), open(snakemake.output, "w") as file:
    pools = [pool["num_threads"] for pool in threadpool_info()]
    json.dump([get_core_count(None), pa.cpu_count(), pa.io_thread_count(), *pools], file)
"""
PARENT_PROGRAM = """
import pathlib, sys, types
from uptake.pipeline.forking.client import ForkClient
from uptake.pipeline.forking.messages import Job

job = ForkClient(list).start_job(Job(pathlib.Path(sys.argv[1]), types.SimpleNamespace(threads=1), {}))
print(job.pid, flush=True)
job.wait()
"""
SLEEP_SCRIPT = "import time; time.sleep(300)"


@pytest.fixture
def client():
    client = ForkClient(list)
    yield client
    client.stop_server()


@pytest.fixture
def start_job(client, tmp_path):
    def start_source(source, threads=1):
        script = tmp_path / f"script{hash(source)}.py"
        script.write_text(source)
        snakemake = SimpleNamespace(threads=threads, params={}, log=[tmp_path / "log"], output=tmp_path / "output")
        return client.start_job(Job(script, snakemake, get_thread_variables(threads)))

    return start_source


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_job_keeps_to_its_threads(start_job, tmp_path):
    for thread_count in (min(2, os.process_cpu_count()), 1):
        assert start_job(THREADS_SCRIPT, thread_count).wait() == 0
        counts = json.loads((tmp_path / "output").read_text())
        assert len(counts) > 3
        assert set(counts) == {thread_count}


def test_second_job_inherits_modules_and_kernels(start_job):
    source = "import uptake\nuptake.read_log(uptake.simulate(rows=2000))"
    first, second = [(job.wait(), job.completion.loaded) for job in map(start_job, [source] * 2)]
    assert first[0] == second[0] == 0
    assert "uptake.io.log" in first[1].modules
    assert "uptake.io.log" not in second[1].modules
    assert first[1].kernels
    assert not second[1].kernels


def test_jobs_share_no_state(start_job):
    source = "import json\nassert not hasattr(json, 'marker')\njson.marker = 1"
    assert [start_job(source).wait() for _ in range(2)] == [0, 0]


def test_crash_costs_only_its_job(start_job):
    sleeping = start_job(SLEEP_SCRIPT)
    assert start_job("import os, signal; os.kill(os.getpid(), signal.SIGKILL)").wait() == -signal.SIGKILL
    assert start_job("raise SystemExit(3)").wait() == 3
    assert start_job("pass").wait() == 0
    assert is_running(psutil.Process(sleeping.pid))


def test_killed_server_ends_its_jobs_and_is_replaced(start_job):
    job = start_job(SLEEP_SCRIPT)
    server = psutil.Process(job.pid).parent()
    server.kill()
    with pytest.raises((EOFError, ConnectionError)):
        job.wait()
    wait_until(lambda: not is_running(server))
    assert start_job("pass").wait() == 0


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGTERM])
def test_no_process_outlives_run(tmp_path, signal_number):
    (tmp_path / "script.py").write_text(SLEEP_SCRIPT)
    with subprocess.Popen(
        [sys.executable, "-c", PARENT_PROGRAM, tmp_path / "script.py"], stdout=subprocess.PIPE
    ) as parent:
        job = psutil.Process(int(parent.stdout.readline()))
        processes = [job, job.parent()]
        parent.send_signal(signal_number)
    wait_until(lambda: not any(map(is_running, processes)), timeout=20)


def test_server_has_no_address(start_job):
    sockets = psutil.Process(start_job(SLEEP_SCRIPT).pid).parent().net_connections("all")
    assert sockets
    assert not any(socket.laddr for socket in sockets)


def test_server_refuses_jobs_after_code_edit(start_job, tmp_path, monkeypatch):
    source_directory = copy_checkout(tmp_path / "code") / "src"
    monkeypatch.setenv("PYTHONPATH", str(source_directory))
    assert start_job("import uptake.errors").wait() == 0
    with (source_directory / "uptake/errors.py").open("a") as file:
        file.write("EDITED = True\n")
    assert start_job("import uptake.errors") is None


def test_server_refuses_jobs_with_second_thread(start_job, tmp_path, monkeypatch):
    source = "import threading, time; threading.Thread(target=time.sleep, args=(300,), daemon=True).start()"
    (tmp_path / "sitecustomize.py").write_text(source)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    assert start_job("pass") is None

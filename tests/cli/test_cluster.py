"""A real Dask scheduler and two worker processes, all on 127.0.0.1."""

import gzip
import json
import os
import pickle
import subprocess
import sys
import time

import pytest
from tests.support.command import DRAGOMAN, OWN_FILTER, chat, dragoman, lines, parsed

import dragoman as library

FLAGS = "--to ragas --on-error skip --rejects rejects --report report -o out/".split()
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@pytest.fixture
def cluster(tmp_path):
    import distributed

    file = tmp_path / "scheduler.json"
    common = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--scheduler-file", file, *common]
        return subprocess.Popen(command, **QUIET)

    processes = [start("scheduler", "--port", "0")]
    try:
        worker = "worker", "--no-nanny", "--nthreads", "1", "--local-directory", tmp_path
        processes += [start(*worker), start(*worker)]
        with distributed.Client(scheduler_file=str(file), timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            yield client
    finally:
        for process in processes:
            process.kill()
            process.wait()


def write_inputs(folder):
    folder.mkdir()
    runs = [lines(chat(n, "x" * 500)) + b"oops\n" * (n % 999 == 0) for n in range(8000)]
    (folder / "a.jsonl").write_bytes(b"".join(runs))
    # Documents and runs of messages that are longer than a block, and a file that can't be cut.
    log = [message for n in range(900) for message in chat(n, "x" * 900)]
    pretty = json.dumps(log, indent=1).encode() + b"\n"
    (folder / "b.jsonl").write_bytes(runs[1] + pretty + runs[999] + lines(*log) + b"[{")
    (folder / "c.jsonl").write_bytes(gzip.compress(b"".join(runs[:20])))


def results(folder, error):
    files = [*sorted((folder / "out").iterdir()), folder / "rejects", folder / "report"]
    return {"summary": error, **{path.name: path.read_bytes() for path in files}}


def test_records_over_the_size_limit_reach_the_rejects(cluster, tmp_path):
    large = lines(chat(padding="x" * 2000))
    (tmp_path / "a").write_bytes((large + lines(chat())) * 3)
    (tmp_path / "b").write_bytes(gzip.compress(large))
    flags = *FLAGS, "--max-bytes", 1000, "--scheduler", cluster.scheduler.address
    assert dragoman("convert", "a", "b", *flags, cwd=tmp_path).returncode == 0
    assert (tmp_path / "rejects").read_bytes() == large * 4


def test_filters_run_on_workers_that_lack_the_filters_file(cluster, tmp_path):
    runs = ({"messages": chat(n, " ana@example.com"), "reward": n % 2} for n in range(2000))
    (tmp_path / "a").write_bytes(lines(*runs))
    (tmp_path / "mine.py").write_text(OWN_FILTER)
    flags = "--filter where=reward=1 --filter mine.py:shout --filter redact --to ragas".split()
    done = dragoman("convert", "a", *flags, "--scheduler", cluster.scheduler.address, cwd=tmp_path)
    expected = [f"COUNT BIN {n}, SEÑOR 東京. [redacted]" for n in range(1, 2000, 2)]
    assert [run[0]["content"] for run in parsed(done.stdout)] == expected
    assert "1000 converted, 1000 left out by filters" in done.err


def test_a_worker_is_killed_and_no_record_is_lost_or_doubled(cluster, tmp_path):
    write_inputs(tmp_path / "runs")
    alone = results(tmp_path, dragoman("convert", "runs/*.jsonl", *FLAGS, cwd=tmp_path).err)
    assert len(parsed(alone["a.jsonl"])) == 8000
    for path in [*(tmp_path / "out").iterdir(), tmp_path / "rejects", tmp_path / "report"]:
        path.unlink()
    pids = cluster.run(os.getpid)
    command = [
        DRAGOMAN,
        "convert",
        "runs/*.jsonl",
        *FLAGS,
        "--scheduler",
        cluster.scheduler.address,
    ]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while not (busy := [worker for worker, tasks in cluster.processing().items() if tasks]):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        os.kill(pids[busy[0]], 9)
        error = process.communicate(timeout=300)[1]
    assert results(tmp_path, error) == alone
    assert len(cluster.nthreads()) == 1


def test_a_converter_checks_its_arguments_at_once_and_pickles():
    with pytest.raises(library.OptionError):
        library.Converter("ragas", shape="nope")
    converter = pickle.loads(pickle.dumps(library.Converter("ragas", shape="sample")))
    assert converter(chat()) == library.convert(chat(), to="ragas", shape="sample")


def test_a_converter_maps_over_a_dataset_in_two_processes():
    import datasets

    table = datasets.Dataset.from_list([{"id": n, "run": chat(n)} for n in range(20)])
    mapped = table.map(library.Converter("ragas", key="run").row, num_proc=2)
    expected = [library.convert(chat(n), to="ragas").data for n in range(20)]
    assert [json.loads(text) for text in mapped["converted"]] == expected
    assert json.loads(mapped[7]["notices"])[-1]["value"] == {"id": 7}

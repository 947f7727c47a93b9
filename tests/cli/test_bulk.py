"""Many records: skipping, reports, processes, memory, and endings that aren't planned."""

import gzip
import os
import pty
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from tests.support.command import DRAGOMAN, chat, dragoman, lines, parsed, write_runs

BAD = [b"oops\r\n", b'[{"role": "user",   "content": 7}]\n', b'["se\xf1or"]\n']


def test_skipped_records_are_kept_unchanged_and_the_counts_add_up(tmp_path):
    (tmp_path / "in").write_bytes(b"".join(lines(chat(n)) + bad for n, bad in enumerate(BAD)))
    flags = "--on-error skip --rejects rejects --report report"
    done = dragoman("convert", "in", "--to", "ragas", *flags.split(), cwd=tmp_path)
    assert (done.returncode, len(parsed(done.stdout))) == (0, 3)
    assert "6 records read: 3 converted, 3 skipped" in done.err
    assert (tmp_path / "rejects").read_bytes() == b"".join(BAD)
    report = parsed((tmp_path / "report").read_bytes())
    assert [(e["line"], e["kind"]) for e in report] == list(enumerate(["detail", "error"] * 3, 1))
    assert report[0] | {"message": ""} == {
        "file": "in",
        "line": 1,
        "code": "id-dropped",
        "kind": "detail",
        "path": "messages[1].parts[0]",
        "message": "",
        "value": "c1",
    }


def test_with_every_record_skipped_the_old_output_stays(tmp_path):
    (tmp_path / "out").write_text("old")
    flags = "--to ragas --on-error skip -o out".split()
    assert dragoman("convert", *flags, stdin=BAD[0], cwd=tmp_path).returncode == 1
    assert (tmp_path / "out").read_text() == "old"


def test_processes_give_the_same_bytes(tmp_path):
    long_log = lines(*[message for n in range(800) for message in chat(n)])
    runs = b"".join(lines(chat(n)) + BAD[n % 3] * (n % 500 == 0) for n in range(2500))
    (tmp_path / "a").write_bytes(runs + long_log + runs)
    (tmp_path / "b").write_bytes(gzip.compress(lines(*chat())))
    results = []
    for jobs in (1, 3):
        flags = f"--to ragas --jobs {jobs} --on-error skip --rejects rejects --report report"
        done = dragoman("convert", "a", "b", *flags.split(), cwd=tmp_path)
        sides = [(tmp_path / name).read_bytes() for name in ("rejects", "report")]
        results.append([done.stdout, done.err, *sides])
    assert results[0] == results[1]
    assert "5012 records read: 5002 converted, 10 skipped" in results[0][1]


def peak_memory(*arguments):
    script = "import resource as r, subprocess as s, sys\n"
    script += "s.run(sys.argv[1:], check=True, stdout=s.DEVNULL)\n"
    script += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    command = [sys.executable, "-c", script, DRAGOMAN, *map(str, arguments)]
    return int(subprocess.run(command, capture_output=True, check=True).stdout)


@pytest.mark.parametrize("jobs", [1, 2])
def test_memory_does_not_grow_with_the_file(jobs, tmp_path):
    flags = "--to", "ragas", "-o", os.devnull, "--report", tmp_path / "report", "--jobs", jobs
    small, large = (
        peak_memory("convert", write_runs(tmp_path / "in", count, "x" * 10_000), *flags)
        for count in (600, 6000)
    )
    assert large < small * 1.2


def test_a_compressed_bomb_is_refused_under_a_memory_cap(tmp_path):
    block = gzip.compress(b"x" * (32 << 20))
    (tmp_path / "bomb.gz").write_bytes(gzip.compress(b'["') + block * 64)

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (300 << 20, 300 << 20))

    done = dragoman("convert", tmp_path / "bomb.gz", "--to", "ragas", preexec_fn=cap)
    assert done.returncode == 1
    assert f"bomb.gz:1: the document is over {512 << 20} bytes" in done.err


def heed_signals():
    """The tests may run under nohup or in the background, where these are ignored."""
    for number in (signal.SIGHUP, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)


def started(tmp_path, *flags):
    """A conversion that is under way, and stays so as long as its input is open."""
    (tmp_path / "out").write_text("old")
    process = subprocess.Popen(
        [DRAGOMAN, "convert", "--to", "ragas", "-o", tmp_path / "out", *flags],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=heed_signals,
    )
    process.stdin.write(lines(chat(padding="x" * 100_000)) * 60)
    process.stdin.flush()
    return process


def ended_cleanly(process, tmp_path, more=b""):
    error = process.communicate(more, timeout=120)[1].decode()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "old")]
    return process.returncode, error


@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129)]
)
def test_an_interrupt(number, status, jobs, tmp_path):
    process = started(tmp_path, "--jobs", jobs)
    os.killpg(process.pid, number)
    assert ended_cleanly(process, tmp_path) == (status, "dragoman: interrupted\n")


def test_a_killed_worker(tmp_path):
    process = started(tmp_path, "--jobs", "2")
    children = psutil.Process(process.pid).children()
    next(child for child in children if "spawn_main" in " ".join(child.cmdline())).kill()
    status, error = ended_cleanly(process, tmp_path, lines(chat(padding="x" * 100_000)) * 40)
    assert (status, error) == (1, "dragoman: a worker process died, perhaps for lack of memory\n")


def test_a_disk_that_takes_no_more(tmp_path):
    (tmp_path / "out").write_text("old")

    def quota():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    flags = "--to", "ragas", "-o", "out"
    done = dragoman("convert", *flags, stdin=lines(chat()) * 50, cwd=tmp_path, preexec_fn=quota)
    assert (done.returncode, done.err) == (1, "dragoman: out: File too large\n")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "old")]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's always-full device")
def test_a_full_disk_behind_standard_output():
    with open("/dev/full", "wb") as full:
        command = [DRAGOMAN, "convert", "--to", "ragas"]
        done = subprocess.run(command, input=lines(chat()), stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"dragoman: No space left on device\n")


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_closed_pipe(jobs, tmp_path):
    command = [
        DRAGOMAN,
        "convert",
        write_runs(tmp_path / "in", 3000),
        "--to",
        "ragas",
        "--jobs",
        jobs,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_long_work_shows_a_bar_on_a_terminal(tmp_path):
    ours, theirs = pty.openpty()
    os.set_blocking(ours, False)
    command = [DRAGOMAN, "convert", "--to", "ragas", "-o", tmp_path / "out"]
    shown = b""
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=theirs, env=environment
    ) as process:
        for _ in range(600):
            process.stdin.write(lines(chat(padding="x" * 70_000)))
            time.sleep(0.1)
            try:
                shown += os.read(ours, 65536)
            except BlockingIOError:
                continue
            if b"converting" in shown:
                break
    assert (b"converting" in shown, process.returncode) == (True, 0)

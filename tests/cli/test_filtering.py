"""`--filter`: in processes, in the summary, and what redaction must keep out of sight."""

import pytest
from tests.support.command import OWN_FILTER, chat, dragoman, lines, parsed

SECRET = "zorana.quist@mail.example.org"
REWARDED = lines(*({"messages": chat(n), "reward": n % 3} for n in range(6)))


@pytest.mark.parametrize("jobs", [1, 2])
def test_named_filters_and_a_files_run_in_order_and_are_counted(jobs, tmp_path):
    (tmp_path / "mine.py").write_text(OWN_FILTER)
    filters = "--filter where=reward=1 --filter mine.py:shout --filter redact=ARE".split()
    done = dragoman(
        "convert", "--to", "ragas", "--jobs", jobs, *filters, stdin=REWARDED, cwd=tmp_path
    )
    answers = [run[-1]["content"] for run in parsed(done.stdout)]
    assert answers == ["THERE [redacted] 1.", "THERE [redacted] 4."]
    assert "6 records read: 2 converted, 4 left out by filters, 0 skipped" in done.err


def test_a_file_filtered_in_place_keeps_what_was_left_out(tmp_path):
    (file := tmp_path / "runs.jsonl").write_bytes(REWARDED)
    done = dragoman("convert", file, "--to", "dragoman", "-o", file, "--filter", "where=rewrad=1")
    assert (done.returncode, "0 converted, 6 left out" in done.err) == (0, True)
    assert (tmp_path / "runs.jsonl.orig").read_bytes() == REWARDED


def secret_record():
    run = chat(padding=f" I am {SECRET}")
    run[0] |= {"name": SECRET, SECRET: 1}
    run[1]["tool_calls"][0]["function"]["arguments"] = f'{{"to": "{SECRET}"}}'
    run[2]["content"] = f"Sent to {SECRET}"
    return {"messages": run, "owner": {SECRET: [SECRET]}, SECRET: "column"}


BAD = [
    lines({"messages": [{"role": "user", "content": {SECRET: 1}}], "owner": 1}),
    lines({SECRET: 1}),
    lines([f"{'word ' * 9}{SECRET}"]),
    f'{{"to": {SECRET}}}\n'.encode(),
    f'{{"to": "{SECRET}\n'.encode(),
]


@pytest.mark.parametrize(
    "flags",
    [
        "--to ragas --keep owner",
        "--to openai-chat --keep owner --jobs 2",
        "--to dragoman",
        "--to ragas --fail-on detail",
        "--to ragas --filter mine.py:complain",
    ],
)
def test_a_secret_reaches_no_output_column_report_or_error(flags, tmp_path):
    (tmp_path / "mine.py").write_text(OWN_FILTER)

    def everything(*more):
        command = f"convert {flags} --on-error skip --report report".split()
        done = dragoman(*command, *more, stdin=lines(secret_record()) + b"".join(BAD), cwd=tmp_path)
        return done.out + done.err + (tmp_path / "report").read_text()

    assert SECRET in everything()
    redacted = everything("--filter", "redact")
    assert "[redacted]" in redacted and "zorana" not in redacted


@pytest.mark.parametrize("command", ["show", "show --html", "stats"])
def test_a_secret_reaches_no_transcript_page_or_table(command):
    flags = *command.split(), "--filter", "redact"
    shown = dragoman(*flags, stdin=lines(secret_record(), secret_record()))
    assert (shown.returncode, "zorana" in shown.out) == (0, False)
    failed = dragoman(*flags, stdin=lines({SECRET: 1}))
    assert "'[redacted]'" in failed.err and "zorana" not in failed.err


@pytest.mark.parametrize("command", ["show", "stats"])
def test_a_look_can_skip_bad_records(command):
    bad = lines({SECRET: 1})
    flags = command, "--filter", "redact", "--on-error", "skip"
    done = dragoman(*flags, stdin=REWARDED + bad * 11 + REWARDED)
    assert done.returncode == 0
    assert done.stdout.count(b" messages") == 12 or b" 12\n" in done.stdout
    assert "skipped 11 records in all" in done.err
    assert SECRET not in done.err
    assert "no record could be read" in dragoman(*flags, stdin=bad).err
    assert dragoman(command, stdin=REWARDED + bad).returncode == 1

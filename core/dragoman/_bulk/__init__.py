"""Converts many records: in this process, in several, or on a cluster."""

from collections.abc import Callable, Generator

from .job import Done, Job


def run_job(
    job: Job,
    files: list[str],
    advance: Callable[[int], None] | None,
    *,
    processes: int = 1,
    scheduler: str | None = None,
) -> Generator[Done, None, None]:
    """Each batch's results, in order. `advance` is told of the bytes read."""
    if scheduler:
        from .cluster import on_cluster

        yield from on_cluster(job, files, advance, scheduler)
    elif processes > 1:
        from .processes import in_processes

        yield from in_processes(job, files, advance, processes)
    else:
        job.warm_up()
        for number, file in enumerate(files):
            yield number, job.run(job.reader.pieces(file, advance))

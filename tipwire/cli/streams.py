"""The commands that read stored posts."""

import sys
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from tipwire.cli import output
from tipwire.cli.options import (
    DEFAULT_DESK,
    DEFAULT_FEED,
    DEFAULT_SETTINGS,
    Columns,
    DeskOptions,
    FeedOptions,
    Files,
    SettingOptions,
    column_map,
)
from tipwire.cli.terminal import busy, note, progress_bar, warn
from tipwire.core.display import plain, write_rows
from tipwire.core.errors import TipwireError


def demo(
    *,
    json: bool = False,
    speed: float | None = None,
    report: Path | None = None,
    serve: bool = False,
    desk: DeskOptions = DEFAULT_DESK,
    settings: SettingOptions = DEFAULT_SETTINGS,
) -> None:
    """Replay the fictional demo stream.

    Args:
        json: Print story events as JSON lines.
        speed: Pace the replay: 1 is real time, and 60 is a minute a second.
        report: Write the stories to this HTML file, which needs no server.
        serve: Show the stories on the desk, which stays open until Ctrl-C.
    """
    from tipwire import DEMO

    note("The demo stream is fictional: none of this happened.")
    replay([str(DEMO)], json=json, speed=speed, report=report, serve=serve, desk=desk, settings=settings)


def replay(
    files: Files,
    /,
    *,
    json: bool = False,
    csv: bool = False,
    assignments: Path | None = None,
    posts: Path | None = None,
    speed: float | None = None,
    report: Path | None = None,
    serve: bool = False,
    send: bool = False,
    columns: Columns = (),
    desk: DeskOptions = DEFAULT_DESK,
    feed: FeedOptions = DEFAULT_FEED,
    settings: SettingOptions = DEFAULT_SETTINGS,
) -> None:
    """Find the breaking stories in stored posts.

    Args:
        json: Print every story event as a line of JSON.
        csv: Print a row of CSV for each story, at the end.
        assignments: Write each post's story and topic, after all merges, to this CSV file.
        posts: Write every story's posts to this file, with copies folded: CSV, or JSON lines for a .jsonl file.
        speed: Pace the replay: 1 is real time, and 60 is a minute a second.
        report: Write the stories to this HTML file, which needs no server.
        serve: Show the stories on the desk, which stays open until Ctrl-C.
        send: Really send the notices of --watchlist. Without this, they are only shown.
    """
    import tipwire
    from tipwire.cli import player, summary
    from tipwire.ingest.stats import ReadStats

    if json and csv:
        raise TipwireError("choose one of --json and --csv")
    if send and not desk.watchlist:
        raise TipwireError("--send needs a --watchlist")
    output.check_outputs(report, assignments, posts, [*files, settings.config, desk.watchlist])
    run = tipwire.replay(
        files,
        columns=column_map(columns),
        report=ReadStats(on_problem=warn),
        settings=settings.load(),
        speed=speed,
        assignments=bool(assignments),
        **feed.keywords(),
    )
    title = ", ".join(Path(name).name for name in files[:3])
    fictional = any(Path(name).resolve() == tipwire.DEMO.resolve() for name in files)
    with (
        player.desk_outputs(
            run, desk, title=title, fictional=fictional, serve=serve, report=report, posts=posts, send=send
        ) as events,
        output.replacing_if(assignments) as file,
    ):
        with output.printer(json=json, csv=csv, updates=bool(speed)) as show:
            player.play(run, events, [show], bar=not (json and sys.stdout.isatty()), ranking=not (json or csv))
        if file:
            topics = run.topics()
            rows = [(post, story, topics[post]) for post, story in run.assignments().items()]
            write_rows(file, [("post_id", "story_id", "topic_id"), *rows])
    summary.require_whole(run.report)


def posts(
    files: Files,
    /,
    *,
    columns: Columns = (),
    deletions: bool = False,
    annotate: bool = False,
    settings: SettingOptions = DEFAULT_SETTINGS,
) -> None:
    """Print the posts as tipwire reads them: JSON lines, in order of time.

    Args:
        deletions: Print deletion notices too.
        annotate: Add each post's language, news score, priority, tags and toll.
    """
    from tipwire import Post, read_posts
    from tipwire.cli import summary
    from tipwire.core.posts import Record
    from tipwire.ingest.stats import ReadStats

    report = ReadStats(on_problem=warn)
    records = read_posts(files, columns=column_map(columns), report=report, purges=True)
    with busy("Reading") as report.on_progress:
        first = list(islice(records, 1))  # by which all has been read
    wanted: Iterable[Record] = (record for record in chain(first, records) if deletions or isinstance(record, Post))
    if annotate:
        from tipwire.runtime.annotation import annotated

        wanted = annotated(wanted, settings.load())
    for record in wanted:
        output.write_json(record)
    summary.summarise_reading(report)
    summary.require_whole(report)


def evaluate(
    files: Files,
    /,
    *,
    labels: Path,
    level: Literal["story", "topic"] = "story",
    json: bool = False,
    report: Path | None = None,
    columns: Columns = (),
    feed: FeedOptions = DEFAULT_FEED,
    settings: SettingOptions = DEFAULT_SETTINGS,
) -> None:
    """Score a replay against labelled events.

    Args:
        labels: A CSV file with the columns id and event. A post with no event is background.
        level: What the labelled events are like. For topics, only the first story of each is an alert.
        json: Print the scores as one JSON object.
        report: Write the splits, wrong merges, misses and false alerts to this HTML file, which needs no server.
    """
    from tipwire.cli import player, summary
    from tipwire.ingest.stats import ReadStats
    from tipwire.training.evaluation import Evaluation

    output.check_outputs(report, None, None, [*files, labels, settings.config])
    stats = ReadStats(on_problem=warn)
    with output.replacing_if(report) as page:
        with busy("Reading") as stats.on_progress:
            evaluation = Evaluation(
                files,
                labels,
                level=level,
                columns=column_map(columns),
                stats=stats,
                settings=settings.load(),
                **feed.keywords(),
            )
        if unmatched := evaluation.stream.unmatched:
            warn(f"{unmatched:,} labelled posts are not in the stream, and are left out of the scores")
        player.play(evaluation.run, evaluation.run, [], bar=True, ranking=False)
        output.write_scores(evaluation.scores(), json=json)
        if page:
            page.write(evaluation.report())
    if report:
        note(f"Wrote the report: {report.absolute()}")
    summary.require_whole(stats)


def tune(
    files: Files,
    /,
    *,
    labels: list[Path],
    out: Path,
    level: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    only: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    trials: int = 100,
    seed: int = 0,
    json: bool = False,
    columns: Columns = (),
    feed: FeedOptions = DEFAULT_FEED,
    settings: SettingOptions = DEFAULT_SETTINGS,
) -> None:
    """Fit the detector's parameters to labelled events, and write them to a file for --config.

    Args:
        labels: A CSV file with the columns id and event. Give it once for each file that is a stream of its own.
        out: The TOML file to write.
        level: What the labelled events are like, story (the default) or topic: once, or once for each --labels.
        only: Fit just the parameters whose names begin so, as in open,story_merge.
        trials: How many sets of parameters to try. Each takes about as long as a replay.
        seed: Another one gives other trials.
        json: Print the scores as one JSON array.
    """
    from tipwire.cli import summary
    from tipwire.core.settings import as_toml
    from tipwire.ingest.stats import ReadStats
    from tipwire.training import tuning

    if out.exists() and out.suffix.lower() != ".toml":
        raise TipwireError(f"--out would overwrite {out}, which is not a .toml file")
    start = settings.load()
    stats = ReadStats(on_problem=warn)
    with output.replacing(out) as file, progress_bar(wanted=True) as bar:
        task = bar.add_task("Tuning", total=trials)

        def show(trial: int, merit: float) -> None:
            bar.update(task, completed=trial)
            if trial % max(trials // 10, 1) == 0:
                note(f"Trial {trial} of {trials}: the best merit is {merit:.3f}.")

        tuned = tuning.tune(
            files,
            labels,
            trials=trials,
            level=level,
            only=only,
            settings=start,
            lang=feed.lang,
            track=feed.track,
            seed=seed,
            progress=show,
            columns=column_map(columns),
            stats=stats,
        )
        file.write(as_toml(tuned.settings))
    if json:
        output.write_json([result._asdict() for result in tuned.results])
    else:
        for result in tuned.results:
            print(f"{plain(result.stream)}, {result.events} events")
            for name, before in result.before.items():
                print(f"  {name:<22} {_figure(before):>6} -> {_figure(result.after[name])}")
    note(f"Wrote {out}. Use it with --config, if the held-out events gained too.")
    summary.require_whole(stats)


def _figure(score: float | None) -> str:
    return "-" if score is None else f"{round(score, 3):g}"

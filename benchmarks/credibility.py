"""Credibility on PHEME, leaving one event out: for threads, then for the stories that the whole pipeline makes.

python -m benchmarks.credibility
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from sklearn.metrics import roc_auc_score

from benchmarks.common import print_header, print_row
from tipwire import Replay, load_settings
from tipwire.classify.signals import claim_tokens, stance
from tipwire.core.events import Credibility, StoryEvent
from tipwire.language import language
from tipwire.training import credibility
from tipwire.training.corpora import Corpora
from tipwire.training.credibility import Fold, Outcome, figures, folds, thread_outcomes

MOMENTS = {"Stories, an hour after opening": timedelta(hours=1), "Stories, at their close": timedelta.max}

Story = tuple[list[StoryEvent], list[credibility.Thread]]


def stories(fold: Fold) -> Iterator[Story]:
    """Each opened story that was not merged away, with the threads whose source tweets it holds."""
    posts = {member.post.id: member.post for thread in fold.threads for member in thread.sample}
    events, threads = defaultdict(list), defaultdict(list)
    with TemporaryDirectory() as folder:
        Path(folder, "en").mkdir()
        fold.model.save(Path(folder, "en", "credibility.npz"))
        settings = load_settings(overrides={"model_folder": folder})
        replay = Replay(sorted(posts.values(), key=lambda post: post.created_at), settings=settings, assignments=True)
        for event in replay:
            events[event.story_id].append(event)
    homes = replay.assignments()
    for thread in fold.threads:
        threads[homes.get(thread.sample[0].post.id)].append(thread)
    return ((history, threads[story]) for story, history in events.items() if threads[story])


def judged(story: Story, wait: timedelta) -> Credibility:
    history, _ = story
    return [event for event in history if event.at - history[0].at <= wait][-1].credibility


def outcome(story: Story, wait: timedelta, threshold: float) -> Outcome:
    """A story takes the label of most of its source tweets."""
    threads, scored = story[1], judged(story, wait)
    rumour = 2 * sum(thread.rumour for thread in threads) > len(threads)
    false = 2 * sum(thread.false for thread in threads) > len(threads)
    as_rumour, as_fake = scored.rumour_probability or 0.0, scored.fake_probability or 0.0
    return Outcome(threads[0].event, rumour, false, as_rumour, as_fake, as_rumour >= threshold)


def print_figures(outcomes: dict[str, list[Outcome]]) -> None:
    columns = [figures(found) for found in outcomes.values()]
    print_header("Pooled (mean over events)", *outcomes)
    print_row("number", *map(len, outcomes.values()))
    print_row("rumours", *(sum(one.rumour for one in found) for found in outcomes.values()))
    print_row("false", *(sum(one.false for one in found) for found in outcomes.values()))
    for name in columns[0]:
        if not name.startswith("mean_event_"):
            print_row(name, *(f"{column[name]:.3f} ({column[f'mean_event_{name}']:.3f})" for column in columns))


def print_stances(pairs: Counter[tuple[str, str]]) -> None:
    print_header("Stance", "Precision", "Recall")
    for kind in ("deny", "query"):
        called, labelled = (sum(count for pair, count in pairs.items() if pair[side] == kind) for side in (0, 1))
        print_row(kind, f"{pairs[kind, kind] / called:.2f}", f"{pairs[kind, kind] / labelled:.2f}")


def print_verdicts(verdicts: Counter[tuple[str, bool]]) -> None:
    print_header("Verdict at the close", "False stories", "Others")
    for verdict in sorted({verdict for verdict, _ in verdicts}):
        print_row(verdict, verdicts[verdict, True], verdicts[verdict, False])


def main() -> None:
    corpora = Corpora()
    replies = credibility.read_replies(corpora)
    outcomes: dict[str, list[Outcome]] = defaultdict(list)
    stances: Counter[tuple[str, str]] = Counter()
    verdicts: Counter[tuple[str, bool]] = Counter()
    worded: list[float] = []
    for fold in folds(corpora):
        worded += [fold.model.readers.wording.probability(claim_tokens(thread.sample[0])) for thread in fold.threads]
        outcomes["Threads"] += thread_outcomes(fold)
        unseen = [reply for reply in replies if reply.event == fold.threads[0].event]
        stances.update((stance(reply.member, fold.model.readers, language("en")), reply.stance) for reply in unseen)
        for story in stories(fold):
            for moment, wait in MOMENTS.items():
                outcomes[moment].append(outcome(story, wait, fold.threshold))
            verdicts[judged(story, timedelta.max).verdict, outcome(story, timedelta.max, fold.threshold).false] += 1
    print_figures(outcomes)
    for label in ("rumour", "false"):
        auc = roc_auc_score([getattr(one, label) for one in outcomes["Threads"]], worded)
        print(f"\nWording alone, before calibration: pooled {label} AUC {auc:.3f}")
    print()
    print_stances(stances)
    print()
    print_verdicts(verdicts)


if __name__ == "__main__":
    main()

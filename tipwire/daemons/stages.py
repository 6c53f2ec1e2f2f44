"""`tipwire run`: a worker for each named stage."""

import socket
from collections.abc import Callable, Sequence
from functools import partial
from threading import Event
from typing import Any
from uuid import uuid4

from tipwire.classify import Classify
from tipwire.daemons.broker import Broker
from tipwire.daemons.deployment import Deployment
from tipwire.daemons.supervisor import supervise
from tipwire.daemons.task import Standing, Task
from tipwire.daemons.topics import STEPS
from tipwire.daemons.worker import Worker
from tipwire.errors import TipwireError
from tipwire.filter import Filter
from tipwire.messages import Stage
from tipwire.settings import Settings, SettingsLike, as_settings
from tipwire.summarize import Summarize

_STATELESS: dict[str, Callable[[Settings], Stage[Any, Any]]] = {
    "filter": Filter,
    "summarize": Summarize,
    "classify": Classify,
}


def run(
    stages: str | Sequence[str] = "all",
    *,
    settings: SettingsLike = None,
    start_over: bool = False,
    stop: Event | None = None,
    deployment: Deployment | None = None,
) -> None:
    """Run stages as Kafka consumers until `stop` is set, then drain."""
    names = [name.lower() for name in ([stages] if isinstance(stages, str) else stages)]
    if unknown := [name for name in names if name not in (*STEPS, "all")]:
        raise TipwireError(f"there is no stage {unknown[0]!r}: choose from {', '.join(STEPS)} and all")
    deployment, chosen = deployment or Deployment.from_environment(), as_settings(settings)
    broker, worker = Broker(deployment), deployment.worker or f"{socket.gethostname()}-{uuid4().hex[:8]}"
    jobs = {
        name: Worker(step, _tasks(name, chosen, deployment), broker, worker, start_over=start_over).run
        for name, step in STEPS.items()
        if name in names or "all" in names
    }
    supervise(jobs, stop or Event(), deployment.metrics)


def _tasks(name: str, settings: Settings, deployment: Deployment) -> Callable[[Standing], Task]:
    if name == "cluster":
        from tipwire.daemons.recovery import cluster_tasks  # only this stage needs numba

        return cluster_tasks(settings, deployment)
    return partial(Task, STEPS[name], _STATELESS[name](settings))

"""Runs tipwire, and signals itself after a step of the first commit that carries messages.

usage: python -m tests.daemons.saboteur STEP SIGNAL TIPWIRE_ARGUMENTS...
"""

import os
import signal
import sys

from kafka import KafkaProducer

from tipwire.cli import main
from tipwire.runtime.kafka.checkpoints import Checkpoint
from tipwire.runtime.kafka.transactions import Transactions

STEPS = {
    "begin": (KafkaProducer, "begin_transaction"),
    "send": (KafkaProducer, "send"),
    "offsets": (KafkaProducer, "send_offsets_to_transaction"),
    "commit": (KafkaProducer, "commit_transaction"),
    "checkpoint": (Checkpoint, "save"),
}


def sabotage(step, number):
    owner, name = STEPS[step]
    real_commit, real_step, state = Transactions.commit, getattr(owner, name), {"armed": False, "spent": False}

    def commit(self, messages, *arguments):
        state["armed"] |= bool(messages)
        real_commit(self, messages, *arguments)

    def sabotaged(self, *arguments, **options):
        result = real_step(self, *arguments, **options)
        if state["armed"] and not state["spent"]:
            state["spent"] = True
            if owner is KafkaProducer:
                self.flush()  # so that the broker has what was sent
            print("sabotaged", file=sys.stderr, flush=True)
            os.kill(os.getpid(), number)
        return result

    Transactions.commit = commit
    setattr(owner, name, sabotaged)


if __name__ == "__main__":
    sabotage(sys.argv.pop(1), signal.Signals[sys.argv.pop(1)])
    main()

"""What the organiser's page shows."""

import json
import logging
import subprocess
import sys
from typing import Any

from pivotfit.survey.interview import Interviewer
from pivotfit.survey.latest import Latest
from pivotfit.survey.results import without_weights
from pivotfit.survey.store import StorageError, Store, SupersededError

_FAILED = "The fit failed; the server's terminal says why. The answers are safe."


class Overview:
    def __init__(self, store: Store, interviewer: Interviewer) -> None:
        self._store = store
        self.interviewer = interviewer
        self._experts: list[dict[str, Any]] = []
        self._results: Latest[dict[str, Any] | None] = Latest(self._refit, None)

    def state(self) -> dict[str, Any]:
        """Each expert's progress now, and the latest fit. It starts a refit if need be, and does not wait for it."""
        try:
            self._experts = [self._expert(name) for name in self._store.tokens]
            self._store.check()
            self._results.refresh(self._store.revision)
            fault = None
        except StorageError as error:
            fault = f"No answer can be saved. {error}"
        except SupersededError:
            fault = "The survey has been started again at another address, so this one takes no more answers."
        return {
            "experts": self._experts,
            "fault": fault,
            "refitting": self._results.revision != self._store.revision,
            "fit": self._results.value,
        }

    def _expert(self, name: str) -> dict[str, Any]:
        history = self._store.history(name)
        replied_at = history.last_reply.replied_at if history.last_reply else None
        left_out = name in self._store.left_out
        return {"name": name, **self.interviewer.progress(history), "replied_at": replied_at, "left_out": left_out}

    def _refit(self) -> dict[str, Any]:
        """The resamples take seconds, and in a thread they would hold the interpreter's lock against the experts.

        So each fit gets a process of its own. That ends by itself, even if the server is killed.
        """
        command = [sys.executable, "-P", "-m", "pivotfit.survey.results", str(self._store.path.resolve())]
        done = subprocess.run(command, capture_output=True, check=False, start_new_session=True)  # deaf to Ctrl-C
        if done.returncode:
            logging.getLogger(__name__).error("The organiser's fit failed. %s", done.stderr.decode(errors="replace"))
            return without_weights(None, _FAILED)
        return dict(json.loads(done.stdout))

"""Everything that depends on the form of a label lives in a `Task`."""

from czbench.data.tasks.base import Tally, Task
from czbench.data.tasks.multi_label import MultiLabel
from czbench.data.tasks.single_label import SingleLabel
from czbench.data.tasks.tagging import Tagging
from czbench.errors import InputError

__all__ = ["MultiLabel", "SingleLabel", "Tagging", "Tally", "Task", "task_type"]


def task_type(name: str) -> type[Task]:
    for kind in (SingleLabel, MultiLabel, Tagging):
        if kind.name == name:
            return kind
    raise InputError(f"This version of czbench cannot run {name} data.")

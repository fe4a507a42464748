"""A small TOML file that says how to ask PBS or Slurm for workers."""

import os
import shlex
import tomllib
from os.path import expanduser
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from czbench.data.decoding import decode
from czbench.errors import InputError, nearest

# Workers must look for data where the caller does. No token is among these.
_PASSED_ON = "CZBENCH_DATA", "CZBENCH_CACHE", "HF_HOME", "HF_HUB_CACHE"


class Queue(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    system: Literal["pbs", "slurm"]
    jobs: int = Field(default=1, ge=1)
    cores: int = Field(default=4, ge=1)
    memory_gb: int = Field(default=16, ge=1)
    gpus: int = Field(default=0, ge=0)
    # Dask's own default of 30 minutes is less than one fine-tuning.
    walltime: str = Field(default="24:00:00", pattern=r"^(\d+-)?\d+:\d\d:\d\d$")
    queue: str | None = None
    account: str | None = None
    interface: str | None = None
    host: str | None = None
    directives: tuple[str, ...] = ()
    prologue: tuple[str, ...] = ()

    @classmethod
    def read(cls, name: str | Path) -> Self:
        try:
            content = Path(expanduser(name)).read_bytes()
            return cls.model_validate(tomllib.loads(decode(content, f"'{name}'")))
        except OSError as error:
            raise InputError(
                f"'{name}' is not a scheduler's address such as tcp://host:8786, and cannot be "
                f"read as a file: {error.strerror}."
            ) from error
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"'{name}' is not valid TOML: {error}.") from error
        except ValidationError as error:
            problem = min(error.errors(), key=lambda one: one["type"] != "extra_forbidden")
            key, unknown = str(problem["loc"][0]), problem["type"] == "extra_forbidden"
            reason = f"It is not a known key. {nearest(key, cls.model_fields)}" if unknown else ""
            raise InputError(f"In '{name}', {key}: {reason or problem['msg'] + '.'}") from error

    def job_settings(self) -> dict[str, Any]:
        """One Dask worker a job. It starts a process for each run itself."""
        exports = [
            f"export {name}={shlex.quote(os.path.abspath(expanduser(value)))}"
            for name in _PASSED_ON
            if (value := os.environ.get(name))
        ]
        settings: dict[str, Any] = {
            "job_name": "czbench",
            "cores": self.cores,
            "processes": 1,
            "memory": f"{self.memory_gb}GiB",
            "walltime": self.walltime,
            "queue": self.queue,
            "account": self.account,
            "interface": self.interface,
            "job_script_prologue": [*exports, *self.prologue],
            "job_extra_directives": list(self.directives),
        }
        if self.system == "pbs":
            gpus = f":ngpus={self.gpus}" * bool(self.gpus)
            settings["resource_spec"] = f"select=1:ncpus={self.cores}:mem={self.memory_gb}gb{gpus}"
        elif self.gpus:
            settings["job_extra_directives"].insert(0, f"--gres=gpu:{self.gpus}")
        return settings

    def cluster_type(self) -> Any:
        from dask_jobqueue import PBSCluster, SLURMCluster

        return PBSCluster if self.system == "pbs" else SLURMCluster

    def script(self) -> str:
        """As it would be submitted, but for the scheduler's address and keys."""
        job = self.cluster_type().job_cls("tls://SCHEDULER", name="NAME", **self.job_settings())
        return str(job.job_script())

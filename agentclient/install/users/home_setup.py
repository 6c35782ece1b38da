"""A helper's part of the agent setup: the files in its user's home."""

import os
from collections.abc import Callable

from agentclient import state_files
from agentclient.errors import ClientError
from agentclient.install.agent_setup import service
from agentclient.install.agent_setup.planning import Work
from agentclient.install.agent_setup.writing import SetupWriter
from agentclient.install.outcome import records_dir
from agentclient.install.users import fallback_file
from agentclient.install.users.messages import HelperRequest


def writer(request: HelperRequest, helper_dir: str, prepare: Callable[[str], None]) -> SetupWriter:
    machine, standby = request.machine, os.path.join(helper_dir, "standby")
    others = [os.path.join(helper_dir, "user"), standby]
    return SetupWriter(
        helper_dir,
        lambda path: service.local_path(machine, request.home, path),
        hook_file=lambda path: fallback_file.shared_file(path, standby),
        prepare=prepare,
        other_records=[*others, records_dir(machine)] if machine.home else others,
    )


def load_work(request: HelperRequest) -> Work:
    path = service.work_file(request.machine, request.setup)
    if (work := state_files.load(path, Work)) is None:
        raise ClientError(f"{path} is missing or damaged. The next sync writes it again.")
    return work

"""What a user's helper reads for the list of tools: their home, and each of their workspaces."""

import contextlib
import os
from collections.abc import Callable
from functools import partial

from agentclient.install.tools import scan
from agentclient.install.tools.scan import Scan, Scope, ScopeResult
from agentclient.install.users import deadlines
from agentclient.install.users.messages import HelperReply, HelperRequest
from agentclient.policy.messages import ToolList


def collect(
    request: HelperRequest,
    checked: HelperReply,
    helper_dir: str,
    as_user: Callable[[], contextlib.AbstractContextManager[object]],
    start_by: float,
) -> ToolList:
    """The user's tools. It comes after the folders are `checked`, so that it delays no repair."""
    folder = os.path.join(helper_dir, "tools")
    if not request.collect_tools:
        scan.forget(folder)
        return ToolList()
    reader = Scan(request.machine, folder, request.home)

    def read(scope: Scope) -> ScopeResult | None:
        with as_user():
            return reader.read(scope)

    scopes = [Scope("user", request.home)] if request.home else []
    scopes += [Scope("project", workspace) for workspace in request.workspaces]
    hanging = {missed.path for missed in checked.missed if missed.reason == "hangs"}
    jobs = {scope: partial(read, scope) for scope in scopes if scope.folder not in hanging}
    done = deadlines.run(jobs, start_by).done
    return reader.finish({scope: done.get(scope) for scope in scopes}, checked.found)

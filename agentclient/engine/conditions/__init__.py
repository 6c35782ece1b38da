"""The conditions under a matcher's `when`, which only packs may use.

Each is the function of its name in one of these modules, from its argument, a subject and a place
to whether it holds. The subject is a command, or a `FileAccess` for a `file` matcher. A release
names the conditions that it needs, so a meaning here can never change. It lists a matcher's
conditions in the order of their names, and they are tried in that order.
"""

from __future__ import annotations

import sys

from agentclient.engine.place import Unknowable
from agentclient.shell import DOWNLOADED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from agentclient.engine.place import Place

_BY_MODULE = {
    "data_changes": "sends sends_file changes_data",
    "deletion": "deletes_outside deletes_workspace deletes_trees_elsewhere "
    "empties_folder_elsewhere deletes_glob deletes_by_mishap mirrors_onto_server "
    "deletes_existing",
    "git": "checks_out_paths forces_refspec pushes_to deletes_branch "
    "in_scratch_repository names_whole_tree sets_git_config",
    "moves": "moves_onto_one_name moves_vital_folder",
    "processes": "kills_all_of",
    "secret_files": "publishes_secret holds_token",
    "secret_losses": "loses_contents replaces_key",
    "secret_reads": "keeps_values_hidden",
    "servers": "changes_server",
    "shown_secrets": "shows_output shows_environment shows_secret_variable code_shows_environment "
    "shows_settings in_command",
    "statements": "statements",
    "subcommands": "runs except_runs changing_verb",
    "system": "changes_system_permissions replaces_crontab",
    "targets": "target_named target_reach",
    "unsaved_work": "deletes_unsaved_work",
    "web_requests": "deletes_at",
    "words": "forms dry_run runs_download only_flags mentions parsed",
}
MODULES = {name: module for module, names in _BY_MODULE.items() for name in names.split()}
OF_FORMAT_1 = frozenset(
    "forms dry_run runs_download only_flags mentions checks_out_paths "
    "forces_refspec pushes_to deletes_branch deletes_outside deletes_workspace "
    "statements".split()
)
# These hold only for a command that deletes something, so no other needs to be put to them.
OF_DELETION = frozenset(
    "deletes_outside deletes_trees_elsewhere deletes_workspace empties_folder_elsewhere "
    "deletes_glob deletes_by_mishap deletes_existing deletes_unsaved_work".split()
)
# These hold only where a variable's name holds one of these texts, or code holds this one.
OF_VARIABLES = {
    "shows_secret_variable": "key token secret pass pw pat dsn jwt auth cookie cred webhook "
    "mnemonic url uri string"
}
OF_CODE = {"code_shows_environment": "env", "runs_download": DOWNLOADED}


def hold(when: dict[str, Any], subject: object, place: Place, *, excusing: bool = False) -> bool:
    """Whether all of a matcher's conditions hold. `excusing` is for a matcher under `unless`."""
    for name, argument in when.items():
        module = f"{__name__}.{MODULES[name]}"
        __import__(module)  # Most commands need none of them, and each import costs the gate time.
        try:
            if name in place.unknowable_conditions:
                raise Unknowable
            holds = getattr(sys.modules[module], name)(argument, subject, place)
        except Unknowable:
            holds = place.doubt_matches != excusing
        if not holds:
            return False
    return True

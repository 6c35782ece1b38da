"""The forms that edit one part of a draft each."""

from policyhub.editor.forms.agent_setup import AgentSettingsForm, McpServerForm, SkillForm
from policyhub.editor.forms.context import ContextForm
from policyhub.editor.forms.details import DetailsForm, SupervisionForm
from policyhub.editor.forms.hooks import HookForm, ScriptForm
from policyhub.editor.forms.packs import PacksForm
from policyhub.editor.forms.part import PartForm
from policyhub.editor.forms.rules import RuleForm

SECTIONS: dict[str, type[PartForm]] = {
    "details": DetailsForm,
    "packs": PacksForm,
    "rules": RuleForm,
    "context": ContextForm,
    "agent-settings": AgentSettingsForm,
    "mcp-servers": McpServerForm,
    "skills": SkillForm,
    "hooks": HookForm,
    "scripts": ScriptForm,
    "supervision": SupervisionForm,
}

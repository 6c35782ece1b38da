from django.urls import path
from rest_framework.routers import SimpleRouter

from policyhub.reports import standing
from policyhub.reports.api.devices import Devices
from policyhub.reports.api.enrollment import EnrollmentTokens
from policyhub.reports.api.events import Events
from policyhub.reports.api.groups import Groups
from policyhub.reports.api.hooks import ForeignHooks, HookApprovals
from policyhub.reports.api.reports import Reports
from policyhub.reports.pages import (
    agents,
    devices,
    enrollment,
    events,
    findings,
    groups,
    hooks,
    overview,
)

urlpatterns = [
    path("agents/", agents.table, name="agents"),
    path("", overview.overview, name="overview"),
    path("devices/", devices.devices, name="devices"),
    path("devices/<int:pk>/", devices.device, name="device"),
    path("devices/<int:pk>/timeline/", devices.timeline, name="device-timeline"),
    path("devices/<int:pk>/groups/", devices.change_groups, name="device-groups"),
    *(
        path(
            f"devices/<int:pk>/{action}/",
            devices.change_standing,
            {"action": action},
            name=f"device-{action}",
        )
        for action in standing.ACTIONS
    ),
    path("findings/", findings.summary, name="findings"),
    path("findings/events/", events.event_list, name="events"),
    path("findings/events/<int:pk>/", events.event, name="event"),
    path("findings/events/resolved/<slug:key>/", events.resolved, name="event-resolved"),
    path("findings/rules/", findings.rules, name="rule-use"),
    path("findings/health/", findings.health, name="hook-health"),
    path("findings/supervision/", findings.nudges, name="supervision"),
    path("other-hooks/", hooks.hooks, name="foreign-hooks"),
    path("other-hooks/approvals/", hooks.approve, name="hook-approve"),
    path("other-hooks/approvals/<int:pk>/withdraw/", hooks.withdraw, name="hook-withdraw"),
    path("groups/", groups.group_list, name="groups"),
    path("groups/new/", groups.new_group, name="group-new"),
    path("groups/<int:pk>/", groups.group, name="group"),
    path("groups/<int:pk>/delete/", groups.delete_group, name="group-delete"),
    path("enrollment/", enrollment.tokens, name="enrollment"),
    path("enrollment/new/", enrollment.new_token, name="enrollment-new"),
    path("enrollment/new/<slug:key>/", enrollment.made_token, name="enrollment-made"),
    path("enrollment/<int:pk>/revoke/", enrollment.revoke_token, name="enrollment-revoke"),
]

_router = SimpleRouter()
_router.register("devices", Devices, "api-devices")
_router.register("groups", Groups, "api-groups")
_router.register("enrollment-tokens", EnrollmentTokens, "api-enrollment-tokens")
_router.register("events", Events, "api-events")
_router.register("foreign-hooks", ForeignHooks, "api-foreign-hooks")
_router.register("hook-approvals", HookApprovals, "api-hook-approvals")
_router.register("reports", Reports, "api-reports")
api_urlpatterns = _router.urls

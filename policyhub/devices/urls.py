from django.urls import path
from rest_framework.routers import SimpleRouter

from policyhub.devices import lifecycle
from policyhub.devices.api.coverage import CoverageReport
from policyhub.devices.api.devices import Devices
from policyhub.devices.api.enrollment import EnrollmentTokens
from policyhub.devices.api.hooks import ForeignHooks, HookApprovals
from policyhub.devices.views import devices, enrollment, hooks

urlpatterns = [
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
        for action in lifecycle.ACTIONS
    ),
    path("other-hooks/", hooks.hooks, name="foreign-hooks"),
    path("other-hooks/approvals/", hooks.approve, name="hook-approve"),
    path("other-hooks/approvals/<int:pk>/withdraw/", hooks.withdraw, name="hook-withdraw"),
    path("enrollment/", enrollment.tokens, name="enrollment"),
    path("enrollment/new/", enrollment.new_token, name="enrollment-new"),
    path("enrollment/new/<slug:key>/", enrollment.made_token, name="enrollment-made"),
    path("enrollment/<int:pk>/revoke/", enrollment.revoke_token, name="enrollment-revoke"),
]

_router = SimpleRouter()
_router.register("devices", Devices, "api-devices")
_router.register("enrollment-tokens", EnrollmentTokens, "api-enrollment-tokens")
_router.register("foreign-hooks", ForeignHooks, "api-foreign-hooks")
_router.register("hook-approvals", HookApprovals, "api-hook-approvals")
_router.register("reports", CoverageReport, "api-reports")

api_urlpatterns = _router.urls

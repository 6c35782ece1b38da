from django.urls import path
from rest_framework.routers import SimpleRouter

from policyhub.tools import api, views

urlpatterns = [
    path("tools/", views.tools, name="tools"),
    path("tools/<int:pk>/", views.tool, name="tool"),
    path("tools/<int:pk>/approve/", views.approve, name="tool-approve"),
    path("tools/<int:pk>/block/", views.block, name="tool-block"),
    path("tools/approvals/<int:pk>/withdraw/", views.withdraw, name="tool-withdraw"),
]

_router = SimpleRouter()
_router.register("tools", api.Tools, "api-tools")
_router.register("tool-approvals", api.ToolApprovals, "api-tool-approvals")
_router.register("reports", api.ToolReport, "api-tool-reports")

api_urlpatterns = _router.urls

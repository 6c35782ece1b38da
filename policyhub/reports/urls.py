from django.urls import path
from rest_framework.routers import SimpleRouter

from policyhub.reports.api.events import Events
from policyhub.reports.api.reports import Reports
from policyhub.reports.views import agents, events, findings, overview

urlpatterns = [
    path("agents/", agents.table, name="agents"),
    path("", overview.overview, name="overview"),
    path("findings/", findings.summary, name="findings"),
    path("findings/events/", events.event_list, name="events"),
    path("findings/events/<int:pk>/", events.event, name="event"),
    path("findings/events/resolved/<slug:key>/", events.resolved, name="event-resolved"),
    path("findings/rules/", findings.rules, name="rule-use"),
    path("findings/health/", findings.health, name="hook-health"),
    path("findings/supervision/", findings.supervision_effect, name="supervision"),
]

_router = SimpleRouter()
_router.register("events", Events, "api-events")
_router.register("reports", Reports, "api-reports")

api_urlpatterns = _router.urls

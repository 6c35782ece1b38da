from django.urls import path
from rest_framework.routers import SimpleRouter

from policyhub.exports import api, views

urlpatterns = [
    path("alerts/", views.alert_list, name="alerts"),
    path("alerts/settings/", views.alert_settings, name="alert-settings"),
    path("evidence/", views.evidence, name="evidence"),
    path("integrations/", views.destination_list, name="destinations"),
    path("integrations/new/", views.destination_form, name="destination-new"),
    path("integrations/secret/<slug:key>/", views.destination_secret, name="destination-secret"),
    path("integrations/<int:pk>/", views.destination_form, name="destination"),
    path("integrations/<int:pk>/test/", views.destination_test, name="destination-test"),
    path("integrations/<int:pk>/delete/", views.destination_delete, name="destination-delete"),
    path("metrics", api.Metrics.as_view()),
]

_router = SimpleRouter()
_router.register("integrations", api.Integrations, "api-integration")
_router.register("alerts", api.Alerts, "api-alert")
api_urlpatterns = [
    *_router.urls,
    path("alerts/settings/", api.AlertPreferences.as_view()),
    path("evidence/", api.Evidence.as_view()),
]

from django.urls import URLPattern, path

from policyhub.deviceapi import views

urlpatterns = [
    path("device/v1/check-in", views.check_in),
    path("device/v1/events", views.events),
    path("device/v1/targets/<str:digest>", views.target),
    path("device/v1/tools", views.tools),
    path("device/v1/answers", views.answer),
    path("device/v1/enroll", views.enroll),
    path("device/v1/requests", views.request_exemption),
    path("device/v1/schema", views.schema),
]
api_urlpatterns: list[URLPattern] = []

from django.urls import path

from policyhub.rollouts import views
from policyhub.rollouts.api import Rollouts

urlpatterns = [
    path("rollouts/", views.listing, name="rollouts"),
    path("rollouts/<int:pk>/", views.detail, name="rollout"),
    path("rollouts/<int:pk>/halt/", views.halt, name="rollout-halt"),
]

api_urlpatterns = [
    path("rollouts/", Rollouts.as_view({"get": "list"})),
    path("rollouts/<int:pk>/", Rollouts.as_view({"get": "retrieve"})),
    path("rollouts/<int:pk>/health/", Rollouts.as_view({"get": "health"})),
    path("rollouts/<int:pk>/advance/", Rollouts.as_view({"post": "advance"})),
    path("rollouts/<int:pk>/halt/", Rollouts.as_view({"post": "halt"})),
]

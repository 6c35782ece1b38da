from django.urls import path
from rest_framework.routers import SimpleRouter

from policyhub.groups import api, views

urlpatterns = [
    path("groups/", views.group_list, name="groups"),
    path("groups/new/", views.new_group, name="group-new"),
    path("groups/<int:pk>/", views.group, name="group"),
    path("groups/<int:pk>/delete/", views.delete_group, name="group-delete"),
]

_router = SimpleRouter()
_router.register("groups", api.Groups, "api-groups")

api_urlpatterns = _router.urls

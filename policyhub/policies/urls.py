from django.urls import URLPattern, URLResolver, path

from policyhub.policies.api import publishing

urlpatterns: list[URLPattern | URLResolver] = []
api_urlpatterns = [
    path("publish/", publishing.Publish.as_view()),
    path("diff/", publishing.Diff.as_view()),
]

from django.urls import path
from rest_framework.routers import SimpleRouter

from policyhub.questions import api, views

urlpatterns = [
    path("hunts/", views.hunts, name="hunts"),
    path("hunts/new/", views.new_hunt, name="hunt-new"),
    path("hunts/<int:pk>/", views.hunt, name="hunt"),
    path("hunts/<int:pk>/draft/", views.draft, name="hunt-draft"),
    path("backtests/<int:pk>/", views.backtest, name="backtest"),
    path("questions/<int:pk>/stop/", views.stop, name="question-stop"),
]

_router = SimpleRouter()
_router.register("backtests", api.Backtests, "api-backtests")
_router.register("hunts", api.Hunts, "api-hunts")

api_urlpatterns = _router.urls

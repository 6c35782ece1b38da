from django.urls import URLPattern, URLResolver, path

from policyhub.inventory import api, views

urlpatterns: list[URLPattern | URLResolver] = [
    path("inventory/", views.inventory, name="inventory"),
    path("inventory/unlisted/", views.unlisted, name="inventory-unlisted"),
    path("inventory/import/", views.upload, name="inventory-import"),
    path("inventory/import/<int:pk>/", views.preview, name="inventory-preview"),
    path("inventory/sources/<int:pk>/remove/", views.remove, name="inventory-remove"),
]
api_urlpatterns: list[URLPattern | URLResolver] = [
    path("inventory/import/", api.ImportInventory.as_view()),
    path("inventory/sources/", api.Sources.as_view()),
    path("inventory/sources/<int:pk>/", api.OneSource.as_view()),
    path("inventory/assets/", api.Assets.as_view()),
    path("inventory/unlisted/", api.Unlisted.as_view()),
]

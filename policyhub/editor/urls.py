from django.urls import path

from policyhub.editor.api import authoring
from policyhub.editor.api import try_it as try_it_api
from policyhub.editor.views import backtest, draft, new_set, parts, skill_import, try_it

urlpatterns = [
    path("new-set/", new_set.from_template, name="editor-new"),
    path("new-set/import/", new_set.from_hooks, name="editor-import"),
    path("sets/<str:name>/edit/", draft.contents, name="editor"),
    path("sets/<str:name>/edit/yaml/", draft.text, name="editor-yaml"),
    path("sets/<str:name>/edit/grades/", draft.grades, name="editor-grades"),
    path("sets/<str:name>/edit/backtest/", backtest.page, name="editor-backtest"),
    path(
        "sets/<str:name>/edit/skills/import/", skill_import.from_folder, name="editor-skill-import"
    ),
    path("sets/<str:name>/edit/<str:section>/", parts.edit, name="editor-part"),
    path("sets/<str:name>/edit/<str:section>/<int:number>/", parts.edit, name="editor-entry"),
    path("try/", try_it.page, name="try-it"),
]
api_urlpatterns = [
    path("templates/", authoring.TemplatesView.as_view()),
    path("packs/", authoring.PacksView.as_view()),
    path("policy-schema/", authoring.FormatView.as_view()),
    path("check/", authoring.CheckView.as_view()),
    path("import/", authoring.ImportView.as_view()),
    path("sets/<str:name>/draft/fields/", authoring.FieldsView.as_view()),
    path("try/", try_it_api.VerdictView.as_view()),
    path("try/files/", try_it_api.FilesView.as_view()),
]

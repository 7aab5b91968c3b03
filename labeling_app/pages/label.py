"""The annotator's workplace."""

from labeling_app.pages.editor import show_editor
from labeling_app.pages.visit import Visit


def show_label(visit: Visit) -> None:
    show_editor(visit.component_data(mode="label", newcomer=visit.user.active_at is None))

"""Which pages each person has. An annotator's session holds no lead's page, so no address leads to one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from labeling_app.pages.account import show_account
from labeling_app.pages.backup import show_backup
from labeling_app.pages.events import show_events
from labeling_app.pages.guidelines import show_guidelines
from labeling_app.pages.history import show_history
from labeling_app.pages.imagery import show_imagery
from labeling_app.pages.label import show_label
from labeling_app.pages.map import show_map
from labeling_app.pages.messages import showing_errors
from labeling_app.pages.models import show_models
from labeling_app.pages.overview import show_overview
from labeling_app.pages.people import show_people
from labeling_app.pages.pool import show_pool
from labeling_app.pages.review import show_review
from labeling_app.pages.rules import show_rules
from labeling_app.pages.settings import show_settings
from labeling_app.pages.transfer import show_transfer
from labeling_app.pages.visit import Visit, require_visit
from labeling_app.server.site import Site


@dataclass(frozen=True)
class PageRow:
    show: Callable[[Visit], None]
    title: str
    icon: str
    section: str = ""
    leads_only: bool = True


HOME = "overview"
PAGES = {
    HOME: PageRow(show_overview, "Overview", "home"),
    "label": PageRow(show_label, "Label", "brush", leads_only=False),
    "review": PageRow(show_review, "Review", "rule"),
    "people": PageRow(show_people, "People", "group"),
    "consensus": PageRow(show_rules, "Consensus", "join_inner"),
    "models": PageRow(show_models, "Models", "model_training"),
    "map": PageRow(show_map, "Map", "map"),
    "imagery": PageRow(show_imagery, "Add imagery", "satellite_alt", "Project"),
    "events": PageRow(show_events, "Events", "storm", "Project"),
    "pool": PageRow(show_pool, "Choose tiles", "grid_view", "Project"),
    "guidelines": PageRow(show_guidelines, "Guidelines", "menu_book", "Project"),
    "transfer": PageRow(show_transfer, "Export and import", "swap_vert", "Project"),
    "history": PageRow(show_history, "History", "history", "Project"),
    "backup": PageRow(show_backup, "Backup", "backup", "Project"),
    "settings": PageRow(show_settings, "Settings", "settings", "Project"),
    "account": PageRow(show_account, "Account", "account_circle", leads_only=False),
}


def show_app(site: Site) -> None:
    st.set_page_config(page_title="debrislab", page_icon="🌀", layout="wide")
    visit = require_visit(site)
    sections: dict[str, list[StreamlitPage]] = {}
    for path, row in PAGES.items():
        if visit.user.is_lead or not row.leads_only:
            icon = f":material/{row.icon}:"
            page = st.Page(
                partial(row.show, visit), title=row.title, icon=icon, url_path=path, default=path == HOME
            )
            visit.pages[path] = page
            sections.setdefault(row.section, []).append(page)
    if HOME not in visit.pages:
        to_work = partial(st.switch_page, visit.pages["label"])
        sections[""].append(
            st.Page(to_work, title="Home", url_path="home", default=True, visibility="hidden")
        )

    chosen = st.navigation(sections, position="top")
    with showing_errors():
        if visit.user.is_lead:
            site.project.reload_settings()
        chosen.run()

"""Which pages each person has. An annotator's session holds no lead's page, so no address leads to one."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from labeling_app.pages.account import show_account
from labeling_app.pages.guidelines import show_guidelines
from labeling_app.pages.imagery import show_imagery
from labeling_app.pages.label import show_label
from labeling_app.pages.messages import showing_errors
from labeling_app.pages.models import show_models
from labeling_app.pages.overview import show_overview
from labeling_app.pages.people import show_people
from labeling_app.pages.pool import show_pool
from labeling_app.pages.review import show_review
from labeling_app.pages.settings import show_settings
from labeling_app.pages.transfer import show_transfer
from labeling_app.pages.visit import Visit, require_visit
from labeling_app.server.site import Site


def show_app(site: Site) -> None:
    st.set_page_config(page_title="debrislab", page_icon="🌀", layout="wide")
    visit = require_visit(site)

    def page(show: Callable[[Visit], None], title: str, icon: str, path: str) -> StreamlitPage:
        return st.Page(partial(show, visit), title=title, icon=f":material/{icon}:", url_path=path)

    label = page(show_label, "Label", "brush", "label")
    account = page(show_account, "Account", "account_circle", "account")
    if visit.user.is_lead:
        pages = {
            "": [
                st.Page(
                    partial(show_overview, visit),
                    title="Overview",
                    icon=":material/home:",
                    url_path="overview",
                    default=True,
                ),
                label,
                page(show_review, "Review", "rule", "review"),
                page(show_people, "People", "group", "people"),
                page(show_models, "Models", "model_training", "models"),
            ],
            "Project": [
                page(show_imagery, "Add imagery", "satellite_alt", "imagery"),
                page(show_pool, "Choose tiles", "grid_view", "pool"),
                page(show_guidelines, "Guidelines", "menu_book", "guidelines"),
                page(show_transfer, "Export and import", "swap_vert", "transfer"),
                page(show_settings, "Settings", "settings", "settings"),
                account,
            ],
        }
    else:
        home = st.Page(
            lambda: st.switch_page(label), title="Home", url_path="home", default=True, visibility="hidden"
        )
        pages = {"": [home, label, account]}

    chosen = st.navigation(pages, position="top")
    with showing_errors():
        if visit.user.is_lead:
            site.project.reload_settings()
        chosen.run()

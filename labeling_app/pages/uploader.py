"""The component that uploads imagery or labels, and the files that it has gathered."""

from collections.abc import Sequence
from pathlib import Path

import streamlit as st

from debrislab.messages.counting import counted
from debrislab.project.uploads import Upload
from labeling_app.pages.visit import Visit

MOST_NAMED = 6

_HTML = '<input type="file" multiple><progress hidden></progress><p role="status"></p>'
_CSS = """
input { font: inherit; font-size: 0.875rem; width: 100%; box-sizing: border-box; padding: 1rem;
        border-radius: 0.5rem; background: var(--st-secondary-background-color); }
input::file-selector-button { font: inherit; color: inherit; margin-right: 1rem; padding: 0.4rem 0.8rem;
        border: 1px solid var(--st-border-color); border-radius: 0.5rem;
        background: var(--st-background-color); }
progress { width: 100%; accent-color: var(--st-primary-color); }
p { margin: 0.4rem 0 0; font-size: 0.875rem; white-space: pre-line; }
"""
_JS = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")


def show_uploader(visit: Visit, route: str, label: str, sent_last: Sequence[str] = ()) -> list[str]:
    """The folders that files have just arrived in, by name. `sent_last` are suffixes."""
    uploader = st.components.v2.component("debrislab_uploader", html=_HTML, css=_CSS, js=_JS)
    data = visit.component_data(route=route, label=label, sentLast=list(sent_last))
    return list(uploader(data=data, key=route, on_uploaded_change=lambda: None).uploaded or [])


def named(files: Sequence[Path]) -> str:
    more = f" and {len(files) - MOST_NAMED:,} more" if len(files) > MOST_NAMED else ""
    return ", ".join(path.name for path in files[:MOST_NAMED]) + more


def show_gathered(upload: Upload, files: Sequence[Path], *, in_use: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text(f"{counted(len(files), 'file')} so far: {named(files)}", width="stretch")
        with st.popover("Remove", disabled=in_use):
            by_name = {path.name: path for path in files}
            chosen = st.multiselect("Files to remove", by_name, placeholder="All of them", width=360)
            if st.button(f"Remove {counted(len(chosen or files), 'file')}", disabled=in_use):
                upload.drop([by_name[name] for name in chosen] or files)
                st.rerun()

"""Backing the project up, and checking it for damage."""

import time

import streamlit as st

from db.vocabulary import JobKind
from labeling_app.pages.job_panel import is_live, show_job, start_and_follow
from labeling_app.pages.layout import start_page
from labeling_app.pages.messages import done
from labeling_app.pages.visit import Visit
from labeling_app.workflows.backup_shelf import KEPT, ShelvedBackup, last_backup, shelved_backups
from labeling_app.workflows.wording import counted


def show_backup(visit: Visit) -> None:
    start_page(visit, "Backup")
    left, right = st.columns([3, 2], gap="large")
    with left:
        _show_making(visit)
        _show_shelf(visit)
    with right:
        _show_check(visit)


def _show_making(visit: Visit) -> None:
    st.subheader("Back up", anchor=False)
    st.write(
        "One file with the labels, people, settings, tiles, models and datasets. Source imagery and maps are "
        "not in it. People can go on working while it is made."
    )
    if last := last_backup(visit.project.folder):
        st.write(f"The last backup was made **{_ago(last.made_at)}**, on {_when(last.made_at)}.")
    else:
        st.warning("This project has never been backed up.")
    button = st.container()
    job = show_job(visit, [JobKind.BACKUP])
    if button.button("Back up now", type="primary", disabled=is_live(job)):
        start_and_follow(visit, JobKind.BACKUP)


def _show_shelf(visit: Visit) -> None:
    backups = shelved_backups(visit.project.folder)
    if not backups:
        return
    st.subheader("Kept in the project", anchor=False)
    st.write(
        f"The newest {KEPT} are kept. They share the project's disk, so **download one** and keep it "
        "elsewhere. `debrislab restore FILE PROJECT` makes a project from it."
    )
    for backup in backups:
        _show_shelved(visit, backup)


def _show_shelved(visit: Visit, backup: ShelvedBackup) -> None:
    name = backup.path.name
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.text(f"{name}, {backup.size / 10**6:,.1f} MB", width="stretch")
        st.link_button("Download", f"{visit.site.base}api/lead/backups/{name}", icon=":material/download:")
        if st.popover("Delete", key=f"ask-{name}").button("Delete it for good", key=f"delete-{name}"):
            backup.path.unlink(missing_ok=True)
            done(f"Deleted {name}.")


def _show_check(visit: Visit) -> None:
    st.subheader("Check", anchor=False)
    st.write("Reads every tile, vote, mask, model and dataset, and names what is missing or altered.")
    button = st.container()
    job = show_job(visit, [JobKind.CHECK])
    if job and job.ended_at:
        st.caption(f"That was {_ago(job.ended_at)}.")
    if button.button("Check now", disabled=is_live(job)):
        start_and_follow(visit, JobKind.CHECK)


def _when(seconds: float) -> str:
    return time.strftime("%Y-%m-%d at %H:%M %Z", time.localtime(seconds))


def _ago(seconds: float) -> str:
    passed = time.time() - seconds
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if passed >= length:
            return f"{counted(int(passed // length), unit)} ago"
    return "just now"

"""Backing the project up, and checking it for damage."""

import streamlit as st

from db.schema.vocabulary import JobKind, JobState
from debrislab.backup.shelf import KEPT, LastBackup, ShelvedBackup, last_backup, shelved_backups
from debrislab.jobs.control import recent_jobs
from debrislab.jobs.requests import BackUp, Check
from debrislab.messages.counting import dated
from labeling_app.pages.job_panel import is_live, show_job, start_and_follow
from labeling_app.pages.layout import start_page
from labeling_app.pages.messages import done
from labeling_app.pages.visit import Visit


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
    shelved = shelved_backups(visit.project.folder)
    _show_last(last_backup(visit.project.folder), shelved)
    button = st.container()
    job = next(iter(recent_jobs(visit.project, [JobKind.BACKUP])), None)
    # The outcome of one that went well names its file.
    if job and (job.state is not JobState.DONE or any(one.made_at >= job.created_at for one in shelved)):
        show_job(visit, [JobKind.BACKUP])
    if button.button("Back up now", type="primary", disabled=is_live(job)):
        start_and_follow(visit, BackUp())


def _show_last(last: LastBackup | None, shelved: list[ShelvedBackup]) -> None:
    if last and last.is_there:
        st.write(f"The last backup was made **{dated(last.made_at)}**.")
    elif last or shelved:
        gone = "The last backup has been deleted or moved. " if last else ""
        if shelved:
            st.warning(f"{gone}The newest in the project was made {dated(shelved[0].made_at)}.")
        else:
            st.warning(f"{gone}The project holds none: unless you kept a copy, back up now.")
    else:
        st.warning("This project has never been backed up.")


def _show_shelf(visit: Visit) -> None:
    backups = shelved_backups(visit.project.folder)
    if not backups:
        return
    st.subheader("Kept in the project", anchor=False)
    st.write(
        f"The newest {KEPT} are kept, and all from before a removal. They share the project's disk, so "
        "**download one** and keep it elsewhere."
        " `debrislab restore FILE PROJECT` makes a project from it."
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
        st.caption(f"That was {dated(job.ended_at)}.")
    if button.button("Check now", disabled=is_live(job)):
        start_and_follow(visit, Check())

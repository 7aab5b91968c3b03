"""The baseline: an ordinary Streamlit page that stores a vote and shows the next tile by a rerun."""

import sys
from pathlib import Path

import streamlit as st

sys.path.insert(0, str(Path(__file__).parents[2]))

from db.people.accounts import user_named
from debrislab.project.opening import OpenProject
from tests.projects import claim, tile_now, vote

project = st.cache_resource(OpenProject)(Path(sys.argv[1]))
with project.store.read() as session:
    user = user_named(session, st.query_params["user"])

for tile_id in claim(project, user, "vote"):
    st.button("Debris", key="debris", on_click=vote, args=(project, user, tile_id, True))
    path = project.tile_path(tile_now(project, tile_id).content_hash)
    st.image(str(path), output_format="PNG", width="content")  # The file as it is, with no re-encoding.

"""Why a painter can't use smart click on a tile."""

from debrislab.labeling.click_grids.offering import NoGrid

NO_GRID = {
    NoGrid.SWITCHED_OFF: "Smart click needs the server's background work, which is switched off.",
    NoGrid.NO_WEIGHTS: "Smart click needs the backbone's weights. A lead can fetch them under Models.",
    NoGrid.DISK_FULL: "Smart click can't be prepared, as the server's disk is nearly full. Tell a lead.",
    NoGrid.FAILED: "Smart click could not be prepared. A lead can see why under Models.",
    NoGrid.BEHIND_A_JOB: "Smart click is prepared for this tile once a lead's job has ended.",
    NoGrid.COMING: "Smart click is being prepared for this tile.",
}

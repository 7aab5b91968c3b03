"""What answers come to: a tile's state, a lead's decisions, and the tiles that need one."""

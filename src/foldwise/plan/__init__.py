"""Deciding, without reading any table, what is stored already and which jobs remain."""

"""The papers' tables and figures, as grids of runs."""

from rescaps_lib.studies import parallel_tables, rescaps_tables

STUDIES = rescaps_tables.STUDIES | parallel_tables.STUDIES

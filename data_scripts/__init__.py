"""A script for each data set, and the recipe of the shipped detector."""

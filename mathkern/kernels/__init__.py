"""The functions as mathematics over lanes, one file for each family."""

"""One HTML file in which to move through a run.

`scenes` decides what is shown, `page` packs that with the script in `web/`, and the script draws.
"""

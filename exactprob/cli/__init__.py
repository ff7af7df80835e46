"""The command line."""

import gc

# Importing makes no garbage, and searching for some would add a tenth to the start-up time.
_was_collecting = gc.isenabled()
gc.disable()
try:
    from exactprob.cli import answering
    from exactprob.cli.main import main, run
finally:
    if not gc.get_freeze_count():  # or the next collection would search it all
        gc.freeze()
        gc.unfreeze()
    if _was_collecting:
        gc.enable()

__all__ = ["answering", "main", "run"]

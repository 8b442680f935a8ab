"""The interactive page: a recording of any network, and a script that displays it."""

from neuronet.view.page.document import Page, check_page_path
from neuronet.view.page.runs import script_page, simulator_page
from neuronet.view.page.training import Training

__all__ = ["Page", "Training", "check_page_path", "script_page", "simulator_page"]

"""The interactive page: a recording of any network, and a script that displays it."""

from neuronet.view.page.document import Page, check_page_path
from neuronet.view.page.runs import simulator_page
from neuronet.view.page.training import Training

__all__ = ["Page", "Training", "check_page_path", "simulator_page"]
